#include "analyzer/compare/history.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <string_view>
#include <unordered_map>

#include "analyzer/compare/host_keys.h"

namespace topotriage {
namespace {

// What one host sent in one run: usually one input.
using Answers = std::vector<const FleetMachine*>;

bool raises_code(const FleetMachine& machine, const std::string& code) {
  return std::ranges::any_of(machine.findings, [&](const FleetFinding& finding) {
    return finding.is_alarm() && finding.code == code;
  });
}

// The first release saved no formats. A machine's kind is then the only sign of how much its input showed.
bool shows_as_much(const FleetMachine& later, const FleetMachine& earlier) {
  if (earlier.coverage->formats.empty()) {
    return earlier.kind == unknown_kind || earlier.kind == later.kind;
  }
  return std::ranges::includes(later.coverage->formats, earlier.coverage->formats);
}

// A GPU that has fallen off the bus no longer has a narrow link.
bool is_hidden_by_worse(const FleetFinding& cause, const FleetMachine& later) {
  return std::ranges::any_of(later.findings, [&](const FleetFinding& finding) {
    return finding.severity == Severity::error && finding.is_root_cause &&
           std::ranges::find_first_of(finding.devices, cause.devices) != finding.devices.end();
  });
}

// Whether `later` would have the cause that `earlier` had, if it were still there.
bool could_show_again(const FleetMachine& later, const FleetMachine& earlier, const std::string& code) {
  const auto had_baseline = [](const FleetMachine& machine) {
    return machine.coverage->formats.contains(std::string(baseline_format));
  };
  if (later.coverage->unchecked_codes.contains(code) || (had_baseline(earlier) && !had_baseline(later)) ||
      is_hidden_by_worse(*earlier.find_cause(code), later)) {
    return false;
  }
  return later.coverage->settled_codes.contains(code) ||
         (later.verdict != Verdict::inconclusive && later.errors.empty() && shows_as_much(later, earlier));
}

// Follows each cause of each host from run to run.
class CauseTracker {
 public:
  explicit CauseTracker(const HostKeys& keys) : keys_(keys) {}

  FleetHistory advance(const FleetRun& run) {
    std::map<std::string, Answers> answers;
    for (const FleetMachine& machine : run) {
      if (machine.was_read) {
        answers[keys_.key_of(machine.node_name())].push_back(&machine);
      }
    }
    FleetHistory history;
    for (auto& [key, trace] : traces_) {
      if (trace.is_open) {
        follow_up(key.code, trace, answers[key.host], history);
      }
    }
    for (const auto& [host, machines] : answers) {
      for (const FleetMachine* machine : machines) {
        note_causes(host, *machine, history);
      }
    }
    return history;
  }

 private:
  struct Trace {
    const FleetMachine* last_seen = nullptr;
    bool is_open = false;
  };

  static void follow_up(const std::string& code, Trace& trace, const Answers& answers,
                        FleetHistory& history) {
    const HostCause cause{(answers.empty() ? trace.last_seen : answers.front())->node_name(), code};
    const auto has_it = [&](const FleetMachine* machine) { return raises_code(*machine, code); };
    const auto would_have_it = [&](const FleetMachine* machine) {
      return could_show_again(*machine, *trace.last_seen, code);
    };
    if (std::ranges::any_of(answers, has_it)) {
      history.lasting.push_back(cause);
    } else if (std::ranges::any_of(answers, would_have_it)) {
      history.fixed.push_back(cause);
      trace.is_open = false;
    } else {
      history.unconfirmed.push_back(cause);
    }
  }

  void note_causes(const std::string& host, const FleetMachine& machine, FleetHistory& history) {
    for (const std::string& code : machine.causes()) {
      Trace& trace = traces_[{host, code}];
      if (!trace.is_open) {
        (trace.last_seen == nullptr ? history.fresh : history.returned)
            .push_back({machine.node_name(), code});
      }
      trace = {&machine, true};
    }
  }

  const HostKeys& keys_;
  std::map<HostCause, Trace> traces_;
};

// The machine with each serial. One that several hosts show is a placeholder, and has none.
using SerialHolders = std::unordered_map<std::string_view, const FleetMachine*>;

SerialHolders holders_in(const FleetRun& run, const HostKeys& keys) {
  SerialHolders holders;
  for (const FleetMachine& machine : run) {
    for (const FleetPart& part : machine.parts) {
      const FleetMachine*& holder = holders.try_emplace(part.serial, &machine).first->second;
      if (holder != nullptr && holder != &machine &&
          keys.key_of(holder->node_name()) != keys.key_of(machine.node_name())) {
        holder = nullptr;
      }
    }
  }
  return holders;
}

// A board has one serial for all of its functions.
std::vector<std::string> codes_blaming(const FleetMachine& machine, std::string_view serial) {
  const auto is_on_part = [&](Address device) {
    return std::ranges::any_of(machine.parts, [&](const FleetPart& part) {
      return part.serial == serial && part.subject == to_string(device);
    });
  };
  std::set<std::string> codes;
  for (const FleetFinding& finding : machine.findings) {
    if (finding.is_cause() && std::ranges::any_of(finding.devices, is_on_part)) {
      codes.insert(finding.code);
    }
  }
  return {codes.begin(), codes.end()};
}

std::vector<MovedPart> moved_parts(const std::vector<FleetRun>& earlier, const FleetRun& now,
                                   const HostKeys& keys) {
  SerialHolders last_holders;
  for (auto run = earlier.rbegin(); run != earlier.rend(); ++run) {
    last_holders.merge(holders_in(*run, keys));
  }
  std::vector<MovedPart> moved;
  for (const auto& [serial, holder] : holders_in(now, keys)) {
    const auto last = last_holders.find(serial);
    const FleetMachine* last_holder = last == last_holders.end() ? nullptr : last->second;
    if (holder == nullptr || last_holder == nullptr ||
        keys.key_of(holder->node_name()) == keys.key_of(last_holder->node_name())) {
      continue;
    }
    moved.push_back({std::string(serial), last_holder->node_name(), holder->node_name(),
                     std::ranges::find(holder->parts, serial, &FleetPart::serial)->subject,
                     codes_blaming(*last_holder, serial), codes_blaming(*holder, serial)});
  }
  std::ranges::sort(moved, {}, &MovedPart::serial);
  return moved;
}

}  // namespace

std::vector<std::string> MovedPart::codes_that_followed() const {
  std::vector<std::string> codes;
  std::ranges::set_intersection(codes_before, codes_now, std::back_inserter(codes));
  return codes;
}

FleetHistory history_of(const std::vector<FleetRun>& earlier, const FleetRun& now) {
  HostKeys keys;
  const auto add_names = [&](const FleetRun& run) {
    for (const FleetMachine& machine : run) {
      keys.add(machine.node_name());
    }
  };
  std::ranges::for_each(earlier, add_names);
  add_names(now);

  CauseTracker tracker(keys);
  for (const FleetRun& run : earlier) {
    tracker.advance(run);
  }
  FleetHistory history = tracker.advance(now);
  for (std::vector<HostCause>* list :
       {&history.fresh, &history.lasting, &history.returned, &history.fixed, &history.unconfirmed}) {
    std::ranges::sort(*list);
  }
  history.moved = moved_parts(earlier, now, keys);
  return history;
}

}  // namespace topotriage
