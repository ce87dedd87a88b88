// Xids that programs cause, and those that have no finding of their own.
#include <algorithm>
#include <map>
#include <set>

#include "analyzer/rules/gpu/code_tables.h"
#include "analyzer/rules/gpu/xid_events.h"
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
                       : fmt::format(" The log names {}.", list_in_words({names.begin(), names.end()}, 3));
}

// Xid 43 alone only says that a program was stopped.
Finding describe_application_fault(const Machine& machine, const Incident& incident) {
  const bool is_only_a_stop =
      std::ranges::all_of(incident.events, [](const LogEvent* event) { return event->code == 43; });
  Finding finding = finding_for_xids(machine, incident, is_only_a_stop ? Severity::info : Severity::warning);
  std::string_view meaning = xid_meaning(xid_behind(incident.first()));
  meaning.remove_suffix(1);
  finding.message = fmt::format("{} ({}).{} On its own this is software, most likely.", meaning,
                                cite_xids(incident), name_faulting_programs(incident));
  return finding;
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

std::string fix_for_other_xid(const XidEntry* entry) {
  if (entry == nullptr || entry->action == ErrorAction::unstated ||
      entry->action == ErrorAction::contact_support) {
    return "";
  }
  if (entry->error_class == ErrorClass::follow_on) {
    return "None if a job was killed then. If none was and no other error came first, restart Fabric Manager "
           "where there is one.";
  }
  return fmt::format("{} If it recurs, send the output of nvidia-bug-report.sh to the system's vendor.",
                     to_string(entry->action));
}

Finding describe_other_xid(const Machine& machine, const Incident& incident) {
  const int code = incident.first().code.value_or(0);
  const XidEntry* entry = find_xid(code);
  Finding finding = finding_for_incident(machine, incident, severity_of_other_xid(entry));
  if (incident.has_recurred()) {
    // What came in boot after boot is not over because the latest one has been spared so far.
    finding.severity = std::max(finding.severity, std::min(severity_of_other_xid(entry), Severity::warning));
  }
  finding.brief = fmt::format("Xid {}", code);
  finding.event = code == 45 ? event::xid_clean_up : Event();
  finding.message = fmt::format("Xid {}{}. {}", code, times_if_repeated(incident.count()), xid_meaning(code));
  finding.fix = fix_for_other_xid(entry);
  if (entry != nullptr && entry->action == ErrorAction::reset_gpu) {
    finding.commands = gpu_reset_commands(finding);
  }
  return finding;
}

}  // namespace

void check_log_for_application_faults(const Machine& machine, Verdicts& out) {
  const std::vector<Incident> incidents =
      incidents_by_moment(xids_for_finding(machine, code::application_fault));
  report_from_log(machine, DeviceRole::gpu,
                  describe_incidents(machine, incidents, describe_application_fault), out);
}

void check_log_for_other_xids(const Machine& machine, Verdicts& out) {
  std::map<std::optional<int>, LogEvents> by_code;
  for (const LogEvent* event : xids_for_finding(machine, code::gpu_xid)) {
    by_code[event->code].push_back(event);
  }
  std::vector<Finding> findings;
  for (const auto& [code, events] : by_code) {
    for (const Incident& incident : incidents_by_moment(events)) {
      findings.push_back(describe_other_xid(machine, incident));
    }
  }
  report_from_log(machine, DeviceRole::gpu, std::move(findings), out);
}

}  // namespace topotriage
