// Why Fabric Manager did not start, and errors in its log that no signature knows.
#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"

namespace topotriage {
namespace {

// A start that failed for no reason that a signature knows.
Finding unexplained_start(const Machine& machine) {
  static const std::vector<Situation> situations = {
      {{"fm-switch-query-failed", "fm-error"},
       "Fabric Manager could not query the NVSwitch driver.",
       "Check that the NVIDIA module is loaded, and what the kernel log says about the NVSwitches."},
      {{"fm-configure-failed", "fm-error"}, "Fabric Manager could not configure all GPUs and NVSwitches."},
      {{"fm-start-timeout", "fm-error"},
       "systemd gave up waiting for Fabric Manager to start.",
       "See where its log ends. A good start can take 45 s, so raise TimeoutStartSec if it is near that."},
      {{"fm-error", "fm-exited"},
       "Fabric Manager failed to start, with an error that has no known signature."},
      {{"fm-restart-loop", "fm-exited"},
       "Fabric Manager failed to start so often that systemd stopped trying.",
       "Mend the first error in its log, clear the count of failures, and start it.",
       {missing::fm_log.command, "sudo systemctl reset-failed nvidia-fabricmanager", fm_restart_command}},
      {{"fm-exited"}, "Fabric Manager failed to start. The input does not show why."},
  };
  for (const Situation& situation : situations) {
    if (machine.services.history.latest({situation.kinds.front()}) != nullptr) {
      return *find_situation(machine, situation);
    }
  }
  return {.message = "Fabric Manager's unit has failed. The input does not show why.",
          .evidence = {machine.services.fabric_manager.is_active->evidence}};
}

}  // namespace

void check_fm_start(const Machine& machine, Verdicts& out) {
  static const std::vector<Situation> situations = {
      {{"fm-config-timeout", "fm-config-abandoned"},
       "Fabric Manager gave up waiting for the GPUs and NVSwitches to be configured.",
       "If it was started early in the boot, such as from cloud-init, start it later. Otherwise look for a "
       "GPU "
       "or NVSwitch error in the kernel log.",
       {fm_restart_command}},
      {{"fm-script-bad-option", "fm-script-usage"},
       "Fabric Manager's start script rejected its arguments, so it never ran.",
       "The container's entry point and the script disagree. Use another build of the driver image."},
  };
  if (is_fabric_manager_unneeded(machine) || report_situations(machine, situations, out)) {
    return;
  }
  if (machine.services.history.explains_failed_start() || !has_failed_start(machine)) {
    pass_if_started(machine, out);
    return;
  }
  Finding finding = unexplained_start(machine);
  if (finding.commands.empty()) {
    finding.commands = {std::string(missing::fm_log.command), "sudo tail -n 100 /var/log/fabricmanager.log"};
  }
  if (finding.fix.empty() && machine.platform.mount == GpuMount::managed_board) {
    finding.fix =
        "Read its log and /var/log/nvlsm.log. NVLSM cannot run on a port of the ConnectX that has "
        "isSMDisabled set; give it another.";
  }
  out.fail(std::move(finding));
}

void check_fm_log_errors(const Machine& machine, Verdicts& out) {
  static const Situation unknown = {{"fm-error"},
                                    "Fabric Manager logged an error that has no known signature."};
  const bool is_shown_elsewhere =
      has_failed_start(machine) &&
      (is_fabric_manager_unneeded(machine) || !machine.services.history.explains_failed_start());
  if (!is_shown_elsewhere) {
    report_situations(machine, {&unknown, 1}, out);
  }
}

}  // namespace topotriage
