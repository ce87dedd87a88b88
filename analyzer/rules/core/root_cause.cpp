#include "analyzer/rules/core/root_cause.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/core/join_findings.h"
#include "analyzer/rules/core/neighbours.h"
#include "parsers/facts/origin.h"

namespace topotriage {
namespace {

// More than a host has of one fault. Past that many causes, devices or events, only the first and the nearest
// are compared, so that the work grows with the input and not with its square.
constexpr size_t most_compared = 64;

template <typename Item>
std::span<const Item> first_few(const std::vector<Item>& items) {
  return std::span(items).first(std::min(items.size(), most_compared));
}

bool falls_in_window(const Moment& when, const LogEvent& cause, const CauseRule& rule) {
  return seconds_between(when, cause.first.when).value_or(0) <= rule.before &&
         seconds_between(cause.last.when, when).value_or(0) <= rule.within;
}

// An error is a consequence only if it began with its cause. A milder finding may also have been going on
// before, as Xid 45 does whenever a job is killed.
bool follows_in_time(const Finding& cause, const Finding& effect, const CauseRule& rule) {
  if (cause.events.empty() || effect.events.empty()) {
    return is_of_latest_boot(cause) && is_of_latest_boot(effect);
  }
  const LogEvent& start = *std::ranges::max_element(first_few(effect.events), {}, &LogEvent::boot);
  const bool is_mild = effect.severity != Severity::error;
  return std::ranges::any_of(first_few(cause.events), [&](const LogEvent& event) {
    return event.boot == start.boot && (falls_in_window(start.first.when, event, rule) ||
                                        (is_mild && falls_in_window(start.last.when, event, rule)));
  });
}

bool are_logged_together(const Finding& one, const Finding& other) {
  return !one.events.empty() && !other.events.empty() &&
         are_close_in_time(one.events.front(), other.events.front(), 60);
}

// Functions of a bridge are ports of their own, not parts of one card.
bool are_on_one_card(const Machine& machine, Address one, Address other) {
  return one == other ||
         (one.function_zero() == other.function_zero() && role_of_device(machine, one) != DeviceRole::bridge);
}

bool is_within_reach(const Machine& machine, const Finding& cause, const Finding& effect, Reach reach) {
  if (reach >= Reach::host) {
    return true;
  }
  if (cause.devices.empty() || effect.devices.empty()) {
    const bool are_other_gpus =
        cause.part.starts_with("GPU ") && effect.part.starts_with("GPU ") && cause.part != effect.part;
    return reach != Reach::below && !are_other_gpus;
  }
  if (reach == Reach::below) {
    return is_below_port(machine, effect.devices.front(), cause.devices.front()) == true;
  }
  // With no tree, a port and a device that fail together are taken to be on one path.
  const bool if_unknown = are_logged_together(cause, effect);
  const auto is_reached = [&](Address device) {
    return std::ranges::any_of(first_few(cause.devices), [&](Address origin) {
      return are_on_one_card(machine, origin, device) ||
             (reach == Reach::path && (is_below_port(machine, device, origin).value_or(if_unknown) ||
                                       is_below_port(machine, origin, device).value_or(if_unknown)));
    });
  };
  return std::ranges::all_of(first_few(effect.devices), is_reached);
}

// Sets `caused_by`, as positions in a list that is sorted gravest first.
class CauseFinder {
 public:
  CauseFinder(const Machine& machine, std::vector<Finding>& findings)
      : machine_(machine), findings_(findings) {
    for (size_t position = 0; position < findings.size(); ++position) {
      const Finding& finding = findings[position];
      positions_[std::string(finding.code)].push_back(position);
      positions_[std::string(finding.event)].push_back(position);
      for (const std::string_view group : finding.groups) {
        positions_[fmt::format("@{}", group)].push_back(position);
      }
    }
  }

  void apply(const CauseRule& rule) {
    const std::vector<size_t> causes = positions_of(rule.causes);
    if (causes.empty()) {
      return;
    }
    Neighbours<size_t> further_causes;
    for (const size_t cause : std::span(causes).subspan(first_few(causes).size())) {
      for (const Address device : findings_[cause].devices) {
        further_causes.add(device, cause);
      }
    }
    for (const size_t effect : positions_of(rule.effects)) {
      take_first_cause(rule, first_few(causes), effect);
      if (const std::vector<Address>& devices = findings_[effect].devices; !devices.empty()) {
        take_first_cause(rule, further_causes.around(devices.front(), most_compared / 8), effect);
      }
    }
  }

 private:
  void take_first_cause(const CauseRule& rule, std::span<const size_t> causes, size_t effect) {
    for (const size_t cause : causes) {
      if (!findings_[effect].caused_by && explains(rule, cause, effect)) {
        findings_[effect].caused_by = cause;
      }
    }
  }

  std::vector<size_t> positions_of(Words names) const {
    std::vector<size_t> positions;
    for (const std::string_view name : names) {
      if (const auto found = positions_.find(name); found != positions_.end()) {
        std::ranges::copy(found->second, std::back_inserter(positions));
      }
    }
    std::ranges::sort(positions);
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
    return positions;
  }

  bool descends_from(std::optional<size_t> position, size_t ancestor) const {
    while (position && *position != ancestor) {
      position = findings_[*position].caused_by;
    }
    return position.has_value();
  }

  bool explains(const CauseRule& rule, size_t cause_position, size_t effect_position) const {
    const Finding& cause = findings_[cause_position];
    const Finding& effect = findings_[effect_position];
    // A note must not hide an alarm. History is one step milder than it was, and so are its effects.
    const bool is_too_mild = (cause.severity == Severity::info && effect.severity != Severity::info) ||
                             (cause.severity < rule.least_severity && !cause.is_history);
    // A row that singles an event out as the effect does not make it the cause of its like.
    const bool is_its_like = cause.event == effect.event &&
                             std::ranges::count(rule.effects, effect.event.name) > 0 &&
                             std::ranges::count(rule.causes, effect.event.name) == 0;
    return !is_too_mild && !is_its_like && follows_in_time(cause, effect, rule) &&
           is_within_reach(machine_, cause, effect, rule.reach) &&
           !descends_from(cause_position, effect_position);
  }

  const Machine& machine_;
  std::vector<Finding>& findings_;
  std::map<std::string, std::vector<size_t>, std::less<>> positions_;  // by code, event and @group
};

// Alarms before notes, the present before the past, then the graver first. Lower sorts first.
auto urgency_of(const Finding& finding, Severity severity) {
  const bool is_past = !is_of_latest_boot(finding) && (finding.is_history || severity != Severity::error);
  return std::tuple(severity == Severity::info, is_past, -static_cast<int>(severity),
                    !is_of_latest_boot(finding), finding.gravity, finding.code);
}

void sort_gravest_first(std::vector<Finding>& findings) {
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::tuple_cat(urgency_of(finding, finding.severity),
                          std::tie(finding.devices, finding.message, finding.evidence));
  });
}

// A root cause ranks by the worst that it led to.
std::vector<size_t> rank_root_causes(const std::vector<Finding>& findings) {
  std::map<size_t, Severity> worst_of_root;
  for (size_t position = 0; position < findings.size(); ++position) {
    size_t root = position;
    while (findings[root].caused_by) {
      root = *findings[root].caused_by;
    }
    worst_of_root[root] = std::max(worst_of_root[root], findings[position].severity);
  }
  std::vector<size_t> roots;
  roots.reserve(worst_of_root.size());
  for (const auto& [root, worst] : worst_of_root) {
    roots.push_back(root);
  }
  std::ranges::sort(roots, {}, [&](size_t root) {
    return std::pair(urgency_of(findings[root], worst_of_root[root]), root);
  });
  return roots;
}

std::vector<Finding> list_causes_first(std::vector<Finding> findings) {
  const std::vector<size_t> roots = rank_root_causes(findings);
  return in_order_of_roots(std::move(findings), roots);
}

}  // namespace

std::vector<Finding> in_order_of_roots(std::vector<Finding> findings, const std::vector<size_t>& roots) {
  std::vector<std::vector<size_t>> effects(findings.size());
  for (size_t position = 0; position < findings.size(); ++position) {
    if (findings[position].caused_by) {
      effects[*findings[position].caused_by].push_back(position);
    }
  }
  std::vector<size_t> pending(roots.rbegin(), roots.rend());
  std::vector<Finding> ordered;
  while (!pending.empty()) {
    const size_t position = pending.back();
    pending.pop_back();
    for (const size_t effect : effects[position]) {
      findings[effect].caused_by = ordered.size();
    }
    pending.insert(pending.end(), effects[position].rbegin(), effects[position].rend());
    ordered.push_back(std::move(findings[position]));
  }
  return ordered;
}

std::vector<Finding> order_by_cause(const Machine& machine, const Rulebook& rulebook,
                                    std::vector<Finding> findings) {
  findings = join_findings(std::move(findings));
  sort_gravest_first(findings);

  CauseFinder finder(machine, findings);
  for (const CauseRule& rule : rulebook.causes()) {
    finder.apply(rule);
  }
  return list_causes_first(std::move(findings));
}

}  // namespace topotriage
