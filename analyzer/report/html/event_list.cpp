#include "analyzer/report/html/event_list.h"

#include <algorithm>

#include "analyzer/report/file_names.h"
#include "analyzer/report/html/drawing.h"
#include "analyzer/report/phrases.h"
#include "parsers/facts/origin.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// Like events that follow each other closely, such as one Xid on every GPU.
struct Burst {
  const LogEvent* first = nullptr;
  std::optional<size_t> finding;
  std::set<Address> devices;
  uint64_t count = 0;
};

bool continues_burst(const Burst& burst, const LogEvent& event) {
  constexpr double longest_burst = 60;
  return burst.first->boot == event.boot && event_phrase(*burst.first) == event_phrase(event) &&
         seconds_between(burst.first->first.when, event.first.when).value_or(0) <= longest_burst;
}

std::vector<Burst> find_bursts(const Diagnosis& diagnosis, const std::vector<LogEvent>& events) {
  std::map<Evidence, size_t> finding_by_line;
  for (size_t position = 0; position < diagnosis.findings.size(); ++position) {
    for (const Evidence& evidence : diagnosis.findings[position].evidence) {
      finding_by_line.try_emplace(evidence, position);
    }
    for (const LogEvent& event : diagnosis.findings[position].events) {
      finding_by_line.try_emplace(event.first.evidence, position);
      for (const Recurrence& again : event.recurrences) {
        finding_by_line.try_emplace(again.first.evidence, position);
      }
    }
  }
  std::vector<Burst> bursts;
  for (const LogEvent& event : events) {
    if (bursts.empty() || !continues_burst(bursts.back(), event)) {
      bursts.push_back({&event});
    }
    Burst& burst = bursts.back();
    burst.count += event.count;
    if (event.device) {
      burst.devices.insert(*event.device);
    }
    if (const auto found = finding_by_line.find(event.first.evidence); found != finding_by_line.end()) {
      burst.finding = std::min(burst.finding.value_or(found->second), found->second);
    }
  }
  return bursts;
}

// Of a long timeline: the first row of every root cause, then their other rows, then the latest of the rest.
std::vector<bool> choose_bursts(const Diagnosis& diagnosis, const std::vector<Burst>& bursts) {
  constexpr size_t most_rows = 200;
  const auto is_of_root = [&](const Burst& burst) {
    return burst.finding && !diagnosis.findings[*burst.finding].caused_by;
  };
  std::vector<bool> is_shown(bursts.size());
  std::set<std::optional<size_t>> roots;
  for (size_t at = 0; at < bursts.size(); ++at) {
    is_shown[at] = is_of_root(bursts[at]) && roots.insert(bursts[at].finding).second;
  }
  size_t shown = roots.size();
  for (const bool only_roots : {true, false}) {
    for (size_t at = bursts.size(); at > 0 && shown < most_rows; --at) {
      if (!is_shown[at - 1] && (!only_roots || is_of_root(bursts[at - 1]))) {
        is_shown[at - 1] = true;
        ++shown;
      }
    }
  }
  return is_shown;
}

std::string pause_phrase(const LogEvent& earlier, const LogEvent& later) {
  const double seconds = seconds_between(earlier.first.when, later.first.when).value_or(0);
  return seconds < 1      ? ""
         : seconds < 120  ? fmt::format("+{:.0f} s", seconds)
         : seconds < 7200 ? fmt::format("+{:.0f} min", seconds / 60)
                          : fmt::format("+{:.0f} h", seconds / 3600);
}

std::string boot_heading(int boot) {
  return boot == 0 ? "Latest boot" : count_of(static_cast<size_t>(-boot), "boot") + " earlier";
}

Markup burst_row(const Machine& machine, const Burst& burst, const Mark* mark, const std::string& pause) {
  const Evidence& evidence = burst.first->first.evidence;
  return markup(R"(<tr class="{}" data-findings="{}"><td class="when">{}</td><td class="when faint">{}</td>)"
                R"(<td class="rail">{}</td><td><b>{}</b>{}{}<div class="line">{}</div></td>)"
                R"(<td class="faint place">{}</td></tr>)"
                "\n",
                mark == nullptr ? "unmarked" : style_of(*mark),
                burst.finding ? fmt::to_string(*burst.finding) : "", moment_phrase(burst.first->first.when),
                pause, mark == nullptr ? "•" : mark->badge(), event_phrase(*burst.first),
                burst.devices.empty() ? "" : " on " + devices_phrase(machine, burst.devices),
                burst.count > 1 ? fmt::format(", {} times", burst.count) : "", evidence.text,
                place_phrase(machine, evidence));
}

}  // namespace

Markup html_timeline(const Diagnosis& diagnosis) {
  const std::vector<Mark> marks = marks_of_findings(diagnosis);
  const std::vector<LogEvent> events = each_occurrence(reported_events(diagnosis.machine));
  const std::vector<Burst> bursts = find_bursts(diagnosis, events);
  const std::vector<bool> is_shown = choose_bursts(diagnosis, bursts);
  Markup rows;
  if (const auto left_out = static_cast<size_t>(std::count(is_shown.begin(), is_shown.end(), false))) {
    rows += markup("<tr><th colspan=\"5\">{} left out; the JSON report has them all</th></tr>\n",
                   count_of(left_out, "earlier event"));
  }
  const Burst* above = nullptr;
  for (size_t at = 0; at < bursts.size(); ++at) {
    if (!is_shown[at]) {
      continue;
    }
    const Burst& burst = bursts[at];
    const bool starts_boot = above == nullptr || above->first->boot != burst.first->boot;
    if (starts_boot) {
      rows += markup("<tr><th colspan=\"5\">{}</th></tr>\n", boot_heading(burst.first->boot));
    }
    rows += burst_row(diagnosis.machine, burst, burst.finding ? &marks[*burst.finding] : nullptr,
                      starts_boot ? "" : pause_phrase(*above->first, *burst.first));
    above = &burst;
  }
  return bursts.empty() ? rows
                        : markup("<div class=\"wide\"><table class=\"timeline\">{}</table></div>\n", rows);
}

}  // namespace topotriage
