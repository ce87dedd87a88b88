// Xids that mean a fault of the GPU's firmware or memory, or ask for a reset.
#include <algorithm>
#include <map>

#include "analyzer/rules/core/advice.h"
#include "analyzer/rules/core/xid_events.h"
#include "analyzer/rules/gpu/xids.h"
#include "parsers/facts/origin.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// Starts a finding that says "The power-management controller (PMU) halted (Xid 62)."
FindingBuilder report_first_xid(const Machine& machine, const Incident& incident, Severity severity,
                                Verdicts& out) {
  const LogEvent& xid = *incident.find(event::xid);
  std::string_view meaning =
      xid.variant == "gsp"
          ? "The GPU's system processor (GSP) had a fatal error, which stops every program on it."
          : xid_meaning(xid_behind(xid));
  meaning.remove_suffix(1);
  return report_incident(machine, incident, severity, out)
      .brief(name_xids(incident))
      .say("{} ({}).", meaning, cite_xids(incident));
}

void report_xids_by_card(const Machine& machine, ReportIncident report, Verdicts& out) {
  report_each(machine, DeviceRole::gpu, incidents_by_card(xids_for_finding(machine, out.definition->code)),
              report, out);
}

bool has_xid_variant(const Incident& incident, std::string_view variant) {
  return std::ranges::count(incident.events, variant, &LogEvent::variant) > 0;
}

void report_firmware_fault(const Machine& machine, const Incident& incident, Verdicts& out) {
  const FindingBuilder finding =
      incident.find(event::xid) != nullptr
          ? report_first_xid(machine, incident, Severity::error, out)
          : report_incident(machine, incident, Severity::error, out)
                .say("The GPU's system processor (GSP) stopped answering the driver.");
  if (incident.find(event::xid, 175) != nullptr) {
    finding.advise(Action::reset_gpu,
                   "Reset the GPU, or reboot if that hangs. If it recurs, run NVIDIA's field diagnostic: the "
                   "fault is in the memory hardware.");
  } else if (incident.has_recurred()) {
    finding.advise(Action::reset_gpu,
                   "Reset the GPU, or reboot if that hangs. It has recurred, so update the driver and the "
                   "VBIOS, and have the GPU serviced if that does not end it.");
  }
}

void report_memory_xids(const Machine& machine, const Incident& incident, Verdicts& out) {
  const auto has_xid = [&](int number) { return incident.find(event::xid, number) != nullptr; };
  const bool needs_reset = has_xid_variant(incident, "reset");
  const bool needs_drain = has_xid_variant(incident, "drain");
  const bool is_only_contained =
      !needs_reset && !needs_drain &&
      std::ranges::all_of(incident.events, [](const LogEvent* event) { return xid_behind(*event) == 94; });

  const FindingBuilder finding =
      report_incident(machine, incident, Severity::error, out)
          .brief(name_xids(incident))
          .say("GPU memory had an error that ECC could not correct ({}).", cite_xids(incident));
  if (has_xid(95)) {
    finding.say("It was not contained, so the results of every program on this GPU are suspect.");
  } else if (needs_reset) {
    finding.say("It was contained, but the driver has marked the GPU for a reset (RST: Yes).");
  } else if (needs_drain) {
    finding.say(
        "It was contained, and the driver asks for a reset once the other programs have finished (D-RST: "
        "Yes).");
  } else if (has_xid(94)) {
    finding.say("It was contained: only the program that met it has stopped.");
  }
  if (has_xid(172)) {
    finding.say("It was in SRAM, which has no spare rows.");
  }
  const std::string_view then = incident.has_recurred() || has_xid(172)
                                    ? " Then run NVIDIA's field diagnostic, which decides on a replacement."
                                    : "";
  if (is_only_contained) {
    finding.advise(Action::restart_job,
                   fmt::format("Restart the program, and reset the GPU when it is free.{}", then));
    if (!finding.finding().is_history && !incident.devices.empty()) {
      finding.run(gpu_reset_commands(machine, {to_string(incident.devices.front())}));
    }
  } else if (needs_reset) {
    finding.advise(Action::reset_gpu, fmt::format("Stop all programs on the GPU and reset it now.{}", then));
  } else {
    finding.advise(
        Action::reset_gpu,
        fmt::format("Drain the GPU and reset it, so that the bad memory is taken out of use.{}", then));
  }
}

void report_pending_remap(const Machine& machine, const Incident& incident, Verdicts& out) {
  report_first_xid(machine, incident, Severity::warning, out);
}

// NVIDIA's ground for a replacement is the failure flag, confirmed by the field diagnostic, and not this Xid.
void report_failed_remap(const Machine& machine, const Incident& incident, Verdicts& out) {
  const FindingBuilder finding = report_first_xid(machine, incident, Severity::error, out);
  const bool may_pass =
      std::ranges::all_of(incident.events, [](const LogEvent* event) { return event->variant == "retry"; });
  if (!may_pass) {
    finding.rate(Severity::error).finding().is_history = false;  // no reboot brings spare rows back
  }
  if (has_xid_variant(incident, "no-spare")) {
    finding.say("Its spares are used up or bad.")
        .advise(Action::reset_gpu,
                "Drain the GPU and reset it. Then run NVIDIA's field diagnostic, and expect a replacement.");
    return;
  }
  if (may_pass) {
    finding.say("The line blames an earlier repair or an internal error, not a lack of spares.");
  }
  finding.advise(Action::reset_gpu,
                 "Drain the GPU and reset it. Then read nvidia-smi -q -d ROW_REMAPPER: only if it says "
                 "\"Remapping Failure Occurred: Yes\", run NVIDIA's field diagnostic for a replacement.");
}

void report_recovery_action(const Machine& machine, const Incident& incident, Verdicts& out) {
  const std::string& action = incident.first().variant;
  const bool needs_no_reset = action == "Drain P2P" || action == "Recover IMEX Domain";
  const FindingBuilder finding =
      report_incident(machine, incident, needs_no_reset ? Severity::warning : Severity::error, out)
          .brief(name_xids(incident));
  if (action.empty()) {
    finding.say("The driver asks for a recovery (Xid 154).");
  } else {
    finding.say("The driver asks for this recovery: {} (Xid 154).", action);
  }
  if (action == "Node Reboot Required") {
    finding.advise(Action::reboot, "Drain the node and reboot it.");
  } else if (action == "Drain P2P") {
    finding.advise(Action::restart_job,
                   "Stop the programs that use peer-to-peer, then see what nvidia-smi -q asks for.");
  } else if (needs_no_reset) {
    finding.advise(Action::restart_service,
                   "Stop the jobs that share memory across nodes, and restart IMEX on all of them.");
  }
}

}  // namespace

void check_log_for_firmware_faults(const Machine& machine, Verdicts& out) {
  LogEvents events = xids_for_finding(machine, code::gpu_firmware_fault);
  std::ranges::copy(machine.timeline.of_kind(event::gsp_timeout), std::back_inserter(events));
  report_each(machine, DeviceRole::gpu, incidents_by_card(events), report_firmware_fault, out);
}

void check_log_for_memory_errors(const Machine& machine, Verdicts& out) {
  report_xids_by_card(machine, report_memory_xids, out);
}

void check_log_for_pending_remaps(const Machine& machine, Verdicts& out) {
  report_xids_by_card(machine, report_pending_remap, out);
}

void check_log_for_failed_remaps(const Machine& machine, Verdicts& out) {
  report_xids_by_card(machine, report_failed_remap, out);
}

// A quiet log says nothing of heat or the power brake, so this never passes.
void check_log_for_missing_power(const Machine& machine, Verdicts& out) {
  for (const Incident& incident : incidents_by_card(xids_for_finding(machine, code::gpu_slowdown))) {
    report_first_xid(machine, incident, Severity::warning, out)
        .advise(Action::inspect_hardware, to_string(ErrorAction::check_cables));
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

  std::vector<Incident> incidents;
  for (const auto& [action, events] : by_action) {
    std::ranges::move(incidents_by_moment(events), std::back_inserter(incidents));
  }
  report_each(machine, DeviceRole::gpu, incidents, report_recovery_action, out);
}

}  // namespace topotriage
