// Xids that programs cause, and those that have no finding of their own.
#include <algorithm>
#include <map>
#include <set>

#include "analyzer/rules/core/xid_events.h"
#include "analyzer/rules/gpu/xids.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

std::string name_faulting_programs(const Incident& incident) {
  std::set<std::string> names;
  for (const LogEvent* event : incident.events) {
    if (const std::string_view name = logged_detail(*event, "process"); !name.empty()) {
      names.emplace(name);
    }
  }
  return names.empty() ? ""
                       : fmt::format("The log names {}.", list_in_words({names.begin(), names.end()}, 3));
}

// Xid 43 alone only says that a program was stopped.
void report_application_fault(const Machine& machine, const Incident& incident, Verdicts& out) {
  const bool is_only_a_stop =
      std::ranges::all_of(incident.events, [](const LogEvent* event) { return event->code == 43; });
  std::string_view meaning = xid_meaning(xid_behind(incident.first()));
  meaning.remove_suffix(1);
  report_incident(machine, incident, is_only_a_stop ? Severity::info : Severity::warning, out)
      .brief(name_xids(incident))
      .say("{} ({}).", meaning, cite_xids(incident))
      .say("{}", name_faulting_programs(incident))
      .say("On its own this is software, most likely.");
}

Severity severity_of_other_xid(const XidEntry* entry) {
  if (entry == nullptr) {
    return Severity::warning;
  }
  if (entry->error_class == ErrorClass::informational || entry->error_class == ErrorClass::follow_on) {
    return Severity::info;
  }
  const bool stops_the_gpu = entry->action == ErrorAction::reset_gpu ||
                             entry->action == ErrorAction::reboot || entry->action == ErrorAction::restart_vm;
  return stops_the_gpu ? Severity::error : Severity::warning;
}

void advise_on_other_xid(const XidEntry& entry, const FindingBuilder& finding) {
  finding.blame(blames_of(entry.error_class));
  if (entry.error_class == ErrorClass::follow_on) {
    finding.mark(event::xid_clean_up)
        .advise(Action::none,
                "None if a job was killed then. If none was and no other error came first, restart Fabric "
                "Manager where there is one.");
  } else if (entry.action != ErrorAction::unstated && entry.action != ErrorAction::contact_support) {
    finding.advise(
        first_step_of(entry.action),
        fmt::format("{} If it recurs, send the output of nvidia-bug-report.sh to the system's vendor.",
                    to_string(entry.action)));
  }
}

void report_other_xid(const Machine& machine, const Incident& incident, Verdicts& out) {
  const int number = incident.first().code.value_or(0);
  const XidEntry* entry = find_xid(number);
  const Severity severity = severity_of_other_xid(entry);
  const FindingBuilder finding = report_incident(machine, incident, severity, out)
                                     .brief(fmt::format("Xid {}", number))
                                     .say("The driver logged Xid {}{}. {}", number,
                                          times_if_repeated(incident.count()), xid_meaning(number));
  if (incident.has_recurred()) {
    // What came in boot after boot is not over because the latest one has been spared so far.
    finding.rate(std::max(finding.finding().severity, std::min(severity, Severity::warning)));
  }
  if (entry != nullptr) {
    advise_on_other_xid(*entry, finding);
  }
}

}  // namespace

void check_log_for_application_faults(const Machine& machine, Verdicts& out) {
  const std::vector<Incident> incidents =
      incidents_by_moment(xids_for_finding(machine, code::application_fault));
  report_each(machine, DeviceRole::gpu, incidents, report_application_fault, out);
}

void check_log_for_other_xids(const Machine& machine, Verdicts& out) {
  std::map<std::optional<int>, LogEvents> by_code;
  for (const LogEvent* event : xids_for_finding(machine, code::gpu_xid)) {
    by_code[event->code].push_back(event);
  }
  std::vector<Incident> incidents;
  for (const auto& [code, events] : by_code) {
    std::ranges::move(incidents_by_moment(events), std::back_inserter(incidents));
  }
  report_each(machine, DeviceRole::gpu, incidents, report_other_xid, out);
}

}  // namespace topotriage
