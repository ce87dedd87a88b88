// Xids that mean a fault of the GPU's firmware or memory, or ask for a reset.
#include <algorithm>
#include <map>

#include "analyzer/rules/gpu/code_tables.h"
#include "analyzer/rules/gpu/xid_events.h"
#include "parsers/facts/origin.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// "The power-management controller (PMU) halted (Xid 62)."
std::string first_xid_in_words(const Incident& incident) {
  std::string_view meaning = xid_meaning(xid_behind(*incident.find("xid")));
  meaning.remove_suffix(1);
  return fmt::format("{} ({}).", meaning, cite_xids(incident));
}

void report_xids_by_card(const Machine& machine, Code code, DescribeIncident describe, Verdicts& out) {
  const std::vector<Incident> incidents = incidents_by_card(xids_for_finding(machine, code));
  report_from_log(machine, DeviceRole::gpu, describe_incidents(machine, incidents, describe), out);
}

Finding describe_firmware_fault(const Machine& machine, const Incident& incident) {
  Finding finding = finding_for_xids(machine, incident, Severity::error);
  finding.message = incident.find("xid") != nullptr
                        ? first_xid_in_words(incident)
                        : "The GPU's system processor (GSP) stopped answering the driver.";
  finding.commands = gpu_reset_commands(finding);
  if (incident.has_recurred()) {
    finding.fix =
        "Reset the GPU, or reboot if that hangs. It has recurred, so update the driver and the VBIOS, and "
        "have the GPU serviced if that does not end it.";
  }
  return finding;
}

Finding describe_memory_xids(const Machine& machine, const Incident& incident) {
  const auto has_xid = [&](int code) { return incident.find("xid", code) != nullptr; };
  const bool is_only_contained =
      std::ranges::all_of(incident.events, [](const LogEvent* event) { return xid_behind(*event) == 94; });

  Finding finding = finding_for_xids(machine, incident, Severity::error);
  finding.message =
      fmt::format("GPU memory had an error that ECC could not correct ({}).", cite_xids(incident));
  if (has_xid(95)) {
    finding.message += " It was not contained, so the results of every program on this GPU are suspect.";
  } else if (has_xid(94)) {
    finding.message += " It was contained: only the program that met it has stopped.";
  }
  if (has_xid(172)) {
    finding.message += " It was in SRAM, which has no spare rows.";
  }
  finding.fix = is_only_contained ? "Restart the program, and reset the GPU when it is free."
                                  : "Drain the GPU and reset it, so that the bad memory is taken out of use.";
  if (incident.has_recurred() || has_xid(172)) {
    finding.fix += " Then run NVIDIA's field diagnostic, which decides on a replacement.";
  }
  finding.commands = gpu_reset_commands(finding);
  return finding;
}

Finding describe_pending_remap_xid(const Machine& machine, const Incident& incident) {
  Finding finding = finding_for_xids(machine, incident, Severity::warning);
  finding.message = first_xid_in_words(incident);
  finding.commands = gpu_reset_commands(finding);

  return finding;
}

// No reboot brings spare rows back, so this is never history.
Finding describe_failed_remap_xid(const Machine& machine, const Incident& incident) {
  Finding finding = finding_for_xids(machine, incident, Severity::error);
  finding.severity = Severity::error;
  finding.is_history = false;
  finding.message = first_xid_in_words(incident) + " By NVIDIA's criteria that is a ground for replacement.";
  return finding;
}

Finding describe_missing_power_xid(const Machine& machine, const Incident& incident) {
  Finding finding = finding_for_xids(machine, incident, Severity::warning);
  finding.message = first_xid_in_words(incident);
  finding.fix = to_string(ErrorAction::check_cables);
  return finding;
}

Finding describe_recovery_action(const Machine& machine, const Incident& incident) {
  const std::string& action = incident.first().variant;
  const bool needs_reboot = action == "Node Reboot Required";
  const bool needs_no_reset = action == "Drain P2P" || action == "Recover IMEX Domain";

  Finding finding = finding_for_xids(machine, incident, needs_no_reset ? Severity::warning : Severity::error);
  finding.message = action.empty() ? "The driver asks for a recovery (Xid 154)."
                                   : fmt::format("The driver asks for this recovery: {} (Xid 154).", action);
  if (needs_reboot) {
    finding.fix = "Drain the node and reboot it.";
  } else if (needs_no_reset) {
    finding.fix = action == "Drain P2P"
                      ? "Stop the programs that use peer-to-peer, then see what nvidia-smi -q asks for."
                      : "Stop the jobs that share memory across nodes, and restart IMEX on all of them.";
  } else {
    finding.commands = gpu_reset_commands(finding);
  }
  return finding;
}

}  // namespace

void check_log_for_firmware_faults(const Machine& machine, Verdicts& out) {
  LogEvents events = xids_for_finding(machine, code::gpu_firmware_fault);
  std::ranges::copy(machine.timeline.of_kind("gsp-timeout"), std::back_inserter(events));
  report_from_log(machine, DeviceRole::gpu,
                  describe_incidents(machine, incidents_by_card(events), describe_firmware_fault), out);
}

void check_log_for_memory_errors(const Machine& machine, Verdicts& out) {
  report_xids_by_card(machine, code::gpu_memory_uncorrectable, describe_memory_xids, out);
}

void check_log_for_pending_remaps(const Machine& machine, Verdicts& out) {
  report_xids_by_card(machine, code::gpu_row_remap_pending, describe_pending_remap_xid, out);
}

void check_log_for_failed_remaps(const Machine& machine, Verdicts& out) {
  report_xids_by_card(machine, code::gpu_row_remap_failed, describe_failed_remap_xid, out);
}

// A quiet log says nothing of heat or the power brake, so this never passes.
void check_log_for_missing_power(const Machine& machine, Verdicts& out) {
  for (const Incident& incident : incidents_by_card(xids_for_finding(machine, code::gpu_slowdown))) {
    out.fail(describe_missing_power_xid(machine, incident));
  }
}

// The actions are not an order of severity: each GPU's last one counts.
void check_log_for_recovery_actions(const Machine& machine, Verdicts& out) {
  std::map<std::optional<Address>, const LogEvent*> last_of_gpu;
  for (const LogEvent* event : xids_for_finding(machine, code::gpu_reset_required)) {
    const LogEvent*& last = last_of_gpu[event->device];
    if (last == nullptr || event->boot > last->boot || !comes_after(last->last, event->last)) {
      last = event;
    }
  }
  std::map<std::string, LogEvents> by_action;
  for (const auto& [gpu, event] : last_of_gpu) {
    by_action[event->variant].push_back(event);
  }
  by_action.erase("None");

  std::vector<Finding> findings;
  for (const auto& [action, events] : by_action) {
    for (const Incident& incident : incidents_by_moment(events)) {
      findings.push_back(describe_recovery_action(machine, incident));
    }
  }
  report_from_log(machine, DeviceRole::gpu, std::move(findings), out);
}

}  // namespace topotriage
