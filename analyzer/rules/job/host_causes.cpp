#include "analyzer/rules/job/host_causes.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool is_named_in_row(Words names, const Finding& finding) {
  return std::ranges::any_of(names, [&](std::string_view name) {
    return consume(name, "@") ? finding.is_in(Group(name))
                              : name == finding.code.name || name == finding.event.name;
  });
}

// Nothing if the two share no clock.
std::optional<bool> is_at_time_of(const JobFinding& effect, const Finding& cause, const CauseRule& row) {
  std::optional<bool> is_in_window;
  for (const LogEvent& event : cause.events) {
    for (const Moment* when : {&event.first.when, &event.last.when}) {
      const std::optional<double> lead = wall_seconds_between(*when, effect.start);
      const std::optional<double> lag = wall_seconds_between(
          effect.finding.first_seen.local ? effect.finding.first_seen : effect.start, *when);
      if (lead && lag) {
        is_in_window = is_in_window.value_or(false) || (*lead <= row.within && *lag <= row.before);
      }
    }
  }
  return is_in_window;
}

class HostCauseFinder {
 public:
  HostCauseFinder(const JobFinding& effect, const Job& job) : effect_(effect), job_(job) {}

  // Lower is likelier; nothing if it cannot be the cause.
  std::optional<std::tuple<bool, bool>> weigh(const Finding& cause, const CauseRule& row) const {
    const std::optional<HostName> host = name_in_job(cause.host, job_);
    const std::vector<HostName>& suspects = effect_.culprit.suspects;
    const bool is_suspect = host && std::ranges::count(suspects, *host) > 0;
    const bool is_elsewhere = !cause.host.empty() && !is_suspect && !effect_.culprit.host.empty();
    if ((!host && !cause.host.empty() && job_.shows_all_hosts) ||
        (cause.severity < row.least_severity && !cause.is_history)) {
      return std::nullopt;
    }
    const bool is_printer =
        effect_.printers.empty() || cause.host.empty() || (host && effect_.printers.contains(*host));
    if ((row.reach != Reach::job && !is_printer) || (is_elsewhere && !is_dead_hardware(cause))) {
      return std::nullopt;
    }
    if (row.within == any_time) {  // a lasting state, such as a narrow link
      return cause.is_history || cause.severity == Severity::info
                 ? std::nullopt
                 : std::optional(std::tuple(false, !is_suspect));
    }
    // With no clock, a fault of last week looks the same. But no job starts on a GPU that is gone.
    const std::optional<bool> is_in_time = is_at_time_of(effect_, cause, row);
    const bool is_likely_anyway =
        !cause.is_history && cause.severity != Severity::info &&
        (is_suspect || (cause.is_in(group::dead_gpu) && !is_elsewhere) || cause.code == effect_.finding.code);
    return is_in_time.value_or(is_likely_anyway) ? std::optional(std::tuple(!is_in_time, !is_suspect))
                                                 : std::nullopt;
  }

 private:
  static bool is_dead_hardware(const Finding& cause) {
    return cause.blames == Blames::hardware && cause.severity == Severity::error;
  }

  const JobFinding& effect_;
  const Job& job_;
};

}  // namespace

std::optional<HostName> name_in_job(const HostName& host, const Job& job) {
  if (job.hosts.contains(host)) {
    return host;
  }
  const auto known = std::ranges::find_if(
      job.hosts, [&](const HostName& other) { return !host.empty() && is_same_host(host, other); });
  return known == job.hosts.end() ? std::nullopt : std::optional(*known);
}

bool is_printed_by_job(const Finding& finding, const Job& job) {
  return !finding.is_history && finding.severity == Severity::error &&
         std::ranges::any_of(finding.events, [&](const LogEvent& event) {
           return (event.rule->log == LogKind::job || event.rule->log == LogKind::any) &&
                  job.output_sources.contains(event.first.evidence.source);
         });
}

std::optional<size_t> find_cause_on_hosts(const JobFinding& effect, const std::vector<Finding>& of_hosts,
                                          const Job& job, const Rulebook& rulebook) {
  const std::string_view own_code = effect.finding.code.name;
  std::vector<CauseRule> rows = {
      {.causes = {&own_code, 1}, .effects = {&own_code, 1}, .before = 60, .within = 300}};
  std::ranges::copy_if(rulebook.causes(), std::back_inserter(rows), [&](const CauseRule& row) {
    return is_named_in_row(row.effects, effect.finding) &&
           (row.reach == Reach::job || row.reach == Reach::host);
  });
  const HostCauseFinder finder(effect, job);
  std::optional<std::tuple<bool, bool, size_t, size_t>> best;
  std::vector<size_t> candidates;
  for (size_t position = 0; position < of_hosts.size(); ++position) {
    const Finding& cause = of_hosts[position];
    if (effect.tier > JobTier::setup && is_printed_by_job(cause, job)) {
      return position;
    }
    for (size_t row = 0; row < rows.size(); ++row) {
      if (const auto weight =
              is_named_in_row(rows[row].causes, cause) ? finder.weigh(cause, rows[row]) : std::nullopt) {
        const auto candidate = std::tuple_cat(*weight, std::tuple(row, position));
        best = best ? std::min(*best, candidate) : candidate;
        candidates.push_back(position);
      }
    }
  }
  if (!best) {
    return std::nullopt;
  }
  // Where the fault took a link down, the job suffered from that.
  const auto link = std::ranges::find_if(candidates, [&](size_t position) {
    return of_hosts[position].caused_by == std::get<3>(*best) && of_hosts[position].blames == Blames::network;
  });
  return link == candidates.end() ? std::get<3>(*best) : *link;
}

}  // namespace topotriage
