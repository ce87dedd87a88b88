// NVLink errors as GPUs log them (Xid 74, 144 to 150) and as NVSwitches do (SXid).
#include <algorithm>
#include <set>
#include <tuple>

#include "analyzer/rules/gpu/code_tables.h"
#include "analyzer/rules/gpu/nvlink5.h"
#include "analyzer/rules/gpu/xid_events.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// ": link 1, NETIR_LINK_EVT, subcode 0x21", with as much of it as the line gave.
std::string locate_nvlink_error(const LogEvent& event) {
  std::vector<std::string> parts;
  if (const std::string_view link = logged_detail(event, "link"); parse_integer(link) >= 0) {
    parts.push_back(fmt::format("link {}", *parse_integer(link)));
  }
  if (const std::string_view unit = logged_detail(event, "unit"); !unit.empty()) {
    parts.emplace_back(unit);
  }
  if (const auto subcode = nvlink5_subcode(event); subcode && event.code == 149) {
    parts.push_back(fmt::format("subcode {:#04x}", *subcode));
  }
  return parts.empty() ? "" : fmt::format("; first on {}", fmt::join(parts, ", "));
}

Finding describe_nvlink_xids(const Machine& machine, const Incident& incident, bool is_fatal) {
  Finding finding = finding_for_xids(machine, incident, is_fatal ? Severity::error : Severity::warning);
  finding.message = fmt::format("NVLink reported a {} error ({}{}).", is_fatal ? "fatal" : "non-fatal",
                                cite_xids(incident), locate_nvlink_error(incident.first()));
  if (incident.cards() > 1) {
    finding.message += fmt::format(
        " It reached {} GPUs at once, which points at the fabric or a peer rather than "
        "at one of them.",
        incident.cards());
  }
  if (const std::string_view advice = nvlink5_advice(incident.first()); !advice.empty()) {
    const bool needs_reset = is_fatal && !contains(advice, "no reset");
    finding.fix = fmt::format("{}{}", advice, needs_reset ? " Drain the GPUs and reset them." : "");
  }
  if (is_fatal) {
    finding.commands = gpu_reset_commands(finding);
  }
  return finding;
}

void report_nvlink_xids(const Machine& machine, bool is_fatal, Verdicts& out) {
  const LogEvents events =
      xids_for_finding(machine, is_fatal ? code::nvlink_fatal_error : code::nvlink_nonfatal_error);
  std::vector<Finding> findings;
  for (const Incident& incident : incidents_by_moment(events)) {
    findings.push_back(describe_nvlink_xids(machine, incident, is_fatal));
  }
  report_from_log(machine, DeviceRole::gpu, std::move(findings), out);
}

// The word in the line is believed. A paste of only the Data line has none, so the table decides.
LogEvents sxids_by_fatality(const Machine& machine, bool wants_fatal) {
  LogEvents events = machine.timeline.of_kind("sxid");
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

Finding describe_sxids(const Machine& machine, const Incident& incident, bool is_fatal) {
  const auto needs_action = [](const LogEvent* event) {
    return action_for_sxid(event) != ErrorAction::ignore;
  };
  const auto telling = std::ranges::find_if(incident.events, needs_action);
  const bool is_routine = telling == incident.events.end();
  const LogEvent& lead = is_routine ? incident.first() : **telling;
  constexpr uint64_t more_than_chance = 3;
  const Severity if_not_fatal =
      is_routine && incident.count() < more_than_chance ? Severity::info : Severity::warning;

  Finding finding = finding_for_incident(machine, incident, is_fatal ? Severity::error : if_not_fatal);
  finding.brief = name_sxids(incident);
  finding.message =
      fmt::format("{} reported a {} error ({}{}{}). {}",
                  incident.cards() > 1 ? fmt::format("{} NVSwitches", incident.cards()) : "The NVSwitch",
                  is_fatal ? "fatal" : "non-fatal", finding.brief, times_if_repeated(incident.count()),
                  locate_nvlink_error(lead), sxid_meaning(lead.code.value_or(0)));
  const ErrorAction action = action_for_sxid(&lead);
  if (!is_fatal && action != ErrorAction::unstated) {
    finding.fix =
        fmt::format("{} If it keeps coming on one link, have that link checked.", to_string(action));
  } else if (action == ErrorAction::reboot) {
    finding.fix = "Reboot the host. If it recurs, have the GPU baseboard serviced.";
  }
  return finding;
}

void report_sxids(const Machine& machine, bool is_fatal, Verdicts& out) {
  std::vector<Finding> findings;
  for (const Incident& incident : incidents_by_moment(sxids_by_fatality(machine, is_fatal))) {
    findings.push_back(describe_sxids(machine, incident, is_fatal));
  }
  report_from_log(machine, DeviceRole::nvswitch, std::move(findings), out);
}

}  // namespace

void check_log_for_fatal_nvlink_errors(const Machine& machine, Verdicts& out) {
  report_nvlink_xids(machine, true, out);
}

void check_log_for_nonfatal_nvlink_errors(const Machine& machine, Verdicts& out) {
  report_nvlink_xids(machine, false, out);
}

void check_log_for_fatal_sxids(const Machine& machine, Verdicts& out) {
  report_sxids(machine, true, out);
}

void check_log_for_nonfatal_sxids(const Machine& machine, Verdicts& out) {
  report_sxids(machine, false, out);
}

}  // namespace topotriage
