// The errors that NVSwitches log: SXids.
#include <algorithm>
#include <set>
#include <tuple>

#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/nvlink/sxids.h"
#include "parsers/facts/text.h"
#include "parsers/facts/time.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// The word in the line is believed. A paste of only the Data line has none, so the table decides.
LogEvents sxids_by_fatality(const Machine& machine, bool wants_fatal) {
  LogEvents events = machine.timeline.of_kind(event::sxid);
  std::set<std::tuple<int, std::optional<Address>, std::optional<int>>> worded;
  for (const LogEvent* event : events) {
    if (!event->variant.empty()) {
      worded.emplace(event->boot, event->device, event->code);
    }
  }
  std::erase_if(events, [&](const LogEvent* event) {
    if (!event->variant.empty()) {
      return (event->variant == "fatal") != wants_fatal;
    }
    const SxidEntry* entry = find_sxid(event->code.value_or(0));
    const bool is_fatal = entry != nullptr && entry->fatality >= Fatality::potentially_fatal;
    return is_fatal != wants_fatal || worded.contains({event->boot, event->device, event->code});
  });
  return events;
}

ErrorAction action_for_sxid(const LogEvent* event) {
  const SxidEntry* entry = find_sxid(event->code.value_or(0));
  return entry == nullptr ? ErrorAction::unstated : entry->action;
}

std::string name_sxids(const Incident& incident) {
  std::vector<std::string> numbers;
  for (const LogEvent* event : incident.events) {
    const std::string number = std::to_string(event->code.value_or(0));
    if (std::ranges::count(numbers, number) == 0) {
      numbers.push_back(number);
    }
  }
  return "SXid " + list_in_words(numbers);
}

// Training raises some errors once on each link, as at boot.
bool is_one_burst(const Incident& incident) {
  constexpr uint64_t ports_of_a_switch = 64;
  constexpr double one_moment = 60;
  return std::ranges::all_of(incident.events, [&](const LogEvent* event) {
    return event->count <= ports_of_a_switch &&
           seconds_between(incident.first().first.when, event->last.when).value_or(0) <= one_moment;
  });
}

void report_sxids(const Machine& machine, const Incident& incident, Verdicts& out) {
  const bool is_fatal = out.definition->code == code::nvswitch_fatal_error;
  const auto needs_action = [](const LogEvent* event) {
    return action_for_sxid(event) != ErrorAction::ignore;
  };
  const auto telling = std::ranges::find_if(incident.events, needs_action);
  const bool is_routine = telling == incident.events.end();
  const LogEvent& lead = is_routine ? incident.first() : **telling;
  constexpr uint64_t more_than_chance = 3;
  const bool is_by_chance = is_routine && (incident.count() < more_than_chance || is_one_burst(incident));
  const std::string_view link = logged_detail(lead, "link");

  const FindingBuilder finding =
      report_incident(machine, incident,
                      is_by_chance && !is_fatal ? Severity::info : out.definition->severity, out)
          .brief(name_sxids(incident))
          .say("{} reported a {} error ({}{}{}). {}",
               incident.cards() > 1 ? fmt::format("{} NVSwitches", incident.cards()) : "The NVSwitch",
               is_fatal ? "fatal" : "non-fatal", name_sxids(incident), times_if_repeated(incident.count()),
               link.empty() ? "" : fmt::format("; first on link {}", parse_integer(link).value_or(0)),
               sxid_meaning(lead.code.value_or(0)));
  const ErrorAction action = action_for_sxid(&lead);
  if (!is_fatal && action != ErrorAction::unstated) {
    finding.advise(
        first_step_of(action),
        fmt::format("{} If it keeps coming on one link, have that link checked.", to_string(action)));
  } else if (action == ErrorAction::reboot) {
    finding.advise(Action::reboot, "Reboot the host. If it recurs, have the GPU baseboard serviced.");
  }
  if (finding.finding().action == Action::reset_gpu && finding.finding().commands.empty()) {
    finding.run("sudo nvidia-smi --gpu-reset");
  }
}

}  // namespace

void check_log_for_sxids(const Machine& machine, Verdicts& out) {
  const LogEvents events = sxids_by_fatality(machine, out.definition->code == code::nvswitch_fatal_error);
  report_each(machine, DeviceRole::nvswitch, incidents_by_moment(events), report_sxids, out);
}

}  // namespace topotriage
