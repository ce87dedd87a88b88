// Whether Fabric Manager is needed, installed and running.
#include <algorithm>

#include "analyzer/model/gpu/clique.h"
#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool is_fabric_manager_missing(const Machine& machine) {
  const Fact<bool>& is_installed = machine.services.fabric_manager.is_installed;
  return is_installed && !is_installed->value;
}

// Without a sign of NVSwitches, an idle service may be just what the machine should have.
Finding outage_finding(const Machine& machine, std::string message, const Evidence& evidence) {
  Finding finding{.message = std::move(message), .evidence = {evidence}};
  if (machine.platform.needs_fabric_manager.has_value()) {
    finding.message += fmt::format(" It is needed here: {}.", machine.platform.reason);
  } else if (!is_fabric_awaited(machine)) {
    finding.message += " That is a fault if this machine has NVSwitches, which the input does not show.";
    finding.severity = Severity::warning;
  }
  return finding;
}

bool is_any_gpu_attached(const Machine& machine) {
  return std::ranges::any_of(machine.gpus.records(), [](const Gpu* gpu) { return is_attached(gpu->fabric); });
}

Finding died_finding(const Machine& machine, std::string_view how) {
  Finding finding{.message = fmt::format("Fabric Manager {} and is not running.", how),
                  .fix = "Stop the GPU jobs, reset the GPUs and start it. Its journal shows why it ended.",
                  .commands = {std::string(gpu_reset_command), std::string(fm_restart_command)},
                  .evidence = {machine.services.fabric_manager.is_active->evidence}};
  if (is_any_gpu_attached(machine)) {
    finding.message += " The GPUs still say Completed, but new jobs cannot set up NVLink multicast.";
  }
  return finding;
}

Finding stopped_finding(const Machine& machine) {
  const FabricManager& manager = machine.services.fabric_manager;
  const Evidence& evidence = manager.is_active->evidence;
  if (manager.unit && manager.unit->load_state == "masked") {
    Finding finding =
        outage_finding(machine, "Fabric Manager's unit is masked, so it cannot start.", evidence);
    finding.fix = "Unmask the unit and start it.";
    finding.commands = {"sudo systemctl unmask nvidia-fabricmanager", std::string(fm_start_command)};
    return finding;
  }
  if (manager.is_state_from_log) {
    // Every log that runs up to a shutdown ends like this.
    return {.severity = is_fabric_awaited(machine) ? Severity::error : Severity::warning,
            .message = "Fabric Manager was stopped, and its log shows no start after that.",
            .fix = "Unless the machine was shutting down, reset the GPUs and start it.",
            .commands = {std::string(gpu_reset_command), std::string(fm_start_command)},
            .evidence = {evidence}};
  }
  const bool is_disabled = manager.unit && manager.unit->is_disabled;
  Finding finding = outage_finding(machine,
                                   is_disabled ? "Fabric Manager is not running, and its unit is disabled."
                                               : "Fabric Manager is not running.",
                                   evidence);
  finding.commands = {std::string(fm_start_command)};
  return finding;
}

Finding not_running_finding(const Machine& machine) {
  const ServiceHistory& history = machine.services.history;
  const std::optional<UnitStatus>& unit = machine.services.fabric_manager.unit;
  Finding finding;
  if (was_killed(machine)) {
    finding = died_finding(machine, "was killed or crashed,");
  } else if (history.latest({event::fm_exited}) != nullptr || (unit && unit->active_state == "failed")) {
    finding = died_finding(machine, "exited with an error after a good start,");
  } else {
    finding = stopped_finding(machine);
  }
  const LogEvent* end = history.latest({event::fm_killed, event::fm_exited, event::fm_stopped});
  if (end != nullptr && end->last.evidence != finding.evidence.front()) {
    finding.evidence.push_back(end->last.evidence);
  }
  return finding;
}

void check_running_fm(const Machine& machine, Verdicts& out) {
  const FabricManager& manager = machine.services.fabric_manager;
  // A container may have its own network, and without the config file the port is a guess.
  const bool should_listen =
      manager.unit && manager.unit->active_state == "active" && !manager.settings.empty();
  if (should_listen && !manager.is_listening.value_or(true)) {
    out.fail(
        {.severity = Severity::warning,
         .message = fmt::format("Fabric Manager's unit is active, but nothing listens on its {} {}. It is "
                                "still starting, or it hangs.",
                                parse_integer(manager.endpoint) ? "port" : "socket", manager.endpoint),
         .fix = "Read its log. If it is not just starting, restart it.",
         .commands = {std::string(missing::fm_log.command)},
         .evidence = {manager.unit->evidence}});
  } else if (manager.is_state_from_log) {
    out.skip(missing::fm_status);  // the log may have been cut before the service ended
  } else {
    out.pass();
  }
}

}  // namespace

void check_fm_installed(const Machine& machine, Verdicts& out) {
  const FabricManager& manager = machine.services.fabric_manager;
  if (is_fabric_manager_unneeded(machine)) {
    return;
  }
  // Being installed says too little to make a verdict clean by itself.
  const bool shows_outcome = manager.is_active || has_failed_start(machine) ||
                             machine.services.history.latest({event::fm_configured}) != nullptr;
  if (!manager.is_installed || (manager.is_installed->value && !shows_outcome)) {
    out.skip(missing::fm_status);
  } else if (manager.is_installed->value) {
    out.pass();
  } else if (!manager.is_active && is_any_gpu_attached(machine) && !is_fabric_awaited(machine)) {
    out.skip(missing::fm_process);
    out.harmless(
        "Fabric Manager has no unit, yet GPUs are registered: it runs in a container or on the host");
  } else {
    Finding finding =
        outage_finding(machine, "Fabric Manager is not installed.", manager.is_installed->evidence);
    if (machine.host.driver_version) {
      finding.commands = fm_install_commands(machine, machine.host.driver_version->value);
    }
    finding.commands.emplace_back(fm_start_command);
    out.fail(std::move(finding));
  }
}

void check_fm_running(const Machine& machine, Verdicts& out) {
  // A missing package and a failed start have codes of their own.
  const bool is_judged_elsewhere =
      is_fabric_manager_unneeded(machine) || is_fabric_manager_missing(machine) || has_failed_start(machine);
  const bool is_state_known = machine.services.fabric_manager.is_active.has_value();
  if (is_judged_elsewhere || is_state_known) {
    withdraw_log_findings(out);
  }
  if (is_judged_elsewhere) {
    return;
  }
  if (is_fabric_manager_down(machine)) {
    out.fail(not_running_finding(machine));
  } else if (is_state_known) {
    check_running_fm(machine, out);
  } else if (standing_log_finding(out) == nullptr) {
    out.skip(missing::fm_status);
  }
}

void check_fm_needed(const Machine& machine, Verdicts& out) {
  if (!is_fabric_manager_unneeded(machine) || !has_failed_start(machine)) {
    return;
  }
  const Services& services = machine.services;
  Finding finding{
      .message = fmt::format("Fabric Manager fails to start, and this machine does not need it: {}.",
                             machine.platform.reason),
      .commands = {"sudo systemctl disable --now nvidia-fabricmanager"}};
  for (const LogEvent* event :
       {services.history.latest({event::fm_nothing_to_do, event::fm_version_mismatch}),
        services.history.latest({event::fm_error}), services.history.latest({event::fm_exited})}) {
    if (event != nullptr) {
      finding.evidence.push_back(event->last.evidence);
    }
  }
  if (services.fabric_manager.unit) {
    finding.evidence.push_back(services.fabric_manager.unit->evidence);
  }
  out.fail(std::move(finding));
}

}  // namespace topotriage
