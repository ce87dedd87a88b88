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
FindingBuilder report_outage(const Machine& machine, std::string_view message, const Evidence& evidence,
                             Verdicts& out) {
  const FindingBuilder finding = out.fail(Subject::service(fm_unit)).say("{}", message).cite(evidence);
  if (machine.platform.needs_fabric_manager.has_value()) {
    finding.say("It is needed here: {}.", machine.platform.reason);
  } else if (!is_fabric_awaited(machine)) {
    finding.say("That is a fault if this machine has NVSwitches, which the input does not show.")
        .rate(Severity::warning);
  }
  return finding;
}

bool is_any_gpu_attached(const Machine& machine) {
  return std::ranges::any_of(machine.gpus.records(), [](const Gpu* gpu) { return is_attached(gpu->fabric); });
}

FindingBuilder report_died(const Machine& machine, std::string_view how, Verdicts& out) {
  const FindingBuilder finding =
      out.fail(Subject::service(fm_unit))
          .say("Fabric Manager {} and is not running.", how)
          .cite(machine.services.fabric_manager.is_active->evidence)
          .advise(Action::reset_gpu,
                  "Stop the GPU jobs, reset the GPUs and start it. Its journal shows why it ended.")
          .run(gpu_reset_command)
          .run(fm_restart_command);
  if (is_any_gpu_attached(machine)) {
    finding.say("The GPUs still say Completed, but new jobs cannot set up NVLink multicast.");
  }
  return finding;
}

FindingBuilder report_stopped(const Machine& machine, Verdicts& out) {
  const FabricManager& manager = machine.services.fabric_manager;
  const Evidence& evidence = manager.is_active->evidence;
  if (manager.unit && manager.unit->load_state == "masked") {
    return report_outage(machine, "Fabric Manager's unit is masked, so it cannot start.", evidence, out)
        .advise(Action::reconfigure, "Unmask the unit and start it.")
        .run("sudo systemctl unmask nvidia-fabricmanager")
        .run(fm_start_command);
  }
  if (manager.is_state_from_log) {
    // Every log that runs up to a shutdown ends like this.
    return out.fail(Subject::service(fm_unit))
        .rate(is_fabric_awaited(machine) ? Severity::error : Severity::warning)
        .say("Fabric Manager was stopped, and its log shows no start after that.")
        .cite(evidence)
        .advise(Action::reset_gpu, "Unless the machine was shutting down, reset the GPUs and start it.")
        .run(gpu_reset_command)
        .run(fm_start_command);
  }
  const bool is_disabled = manager.unit && manager.unit->is_disabled;
  return report_outage(machine,
                       is_disabled ? "Fabric Manager is not running, and its unit is disabled."
                                   : "Fabric Manager is not running.",
                       evidence, out)
      .run(fm_start_command);
}

void report_not_running(const Machine& machine, Verdicts& out) {
  const ServiceHistory& history = machine.services.history;
  const std::optional<UnitStatus>& unit = machine.services.fabric_manager.unit;
  const bool has_failed =
      history.latest({event::fm_exited}) != nullptr || (unit && unit->active_state == "failed");
  const std::string_view how =
      was_killed(machine) ? "was killed or crashed," : "exited with an error after a good start,";
  const FindingBuilder finding =
      was_killed(machine) || has_failed ? report_died(machine, how, out) : report_stopped(machine, out);
  if (const LogEvent* end = history.latest({event::fm_killed, event::fm_exited, event::fm_stopped})) {
    finding.cite(end->last.evidence);
  }
}

void check_running_fm(const Machine& machine, Verdicts& out) {
  const FabricManager& manager = machine.services.fabric_manager;
  // A container may have its own network, and without the config file the port is a guess.
  const bool should_listen =
      manager.unit && manager.unit->active_state == "active" && !manager.settings.empty();
  if (should_listen && !manager.is_listening.value_or(true)) {
    out.fail(Subject::service(fm_unit))
        .rate(Severity::warning)
        .say(
            "Fabric Manager's unit is active, but nothing listens on its {} {}. It is still starting, or it "
            "hangs.",
            parse_integer(manager.endpoint) ? "port" : "socket", manager.endpoint)
        .cite(manager.unit->evidence)
        .advise(Action::restart_service, "Restart it, unless its log shows that it is just starting.")
        .run(missing::fm_log.command);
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
    const FindingBuilder finding =
        report_outage(machine, "Fabric Manager is not installed.", manager.is_installed->evidence, out);
    if (machine.host.driver_version) {
      finding.run(fm_install_commands(machine, machine.host.driver_version->value));
    }
    finding.run(fm_start_command);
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
    report_not_running(machine, out);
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
  const FindingBuilder finding =
      out.fail(Subject::service(fm_unit))
          .say("Fabric Manager fails to start, and this machine does not need it: {}.",
               machine.platform.reason)
          .run("sudo systemctl disable --now nvidia-fabricmanager");
  for (const LogEvent* event :
       {services.history.latest({event::fm_nothing_to_do, event::fm_version_mismatch}),
        services.history.latest({event::fm_error}), services.history.latest({event::fm_exited})}) {
    if (event != nullptr) {
      finding.cite(event->last.evidence);
    }
  }
  if (services.fabric_manager.unit) {
    finding.cite(services.fabric_manager.unit->evidence);
  }
}

}  // namespace topotriage
