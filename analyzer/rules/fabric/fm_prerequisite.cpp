// What Fabric Manager needs beside it on HGX B200 and B300.
#include <algorithm>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"

namespace topotriage {
namespace {

const std::vector<Situation>& fm_prerequisites() {
  static const std::vector<Situation> situations = {
      {{"fm-ib-umad-missing", "fm-umad-unreadable"},
       "The kernel module ib_umad is not loaded, so Fabric Manager has no path to the NVSwitches.",
       "Load the module, now and at every boot.",
       {"sudo modprobe ib_umad", "echo ib_umad | sudo tee /etc/modules-load.d/ib_umad.conf",
        fm_restart_command}},
      {{"fm-ibstat-missing"},
       "Fabric Manager's start script needs ibstat, which is not installed.",
       "Install the package infiniband-diags.",
       {"sudo apt-get install infiniband-diags", fm_restart_command}},
      {{"fm-nvlsm-missing"},
       "Fabric Manager needs the NVLink subnet manager, NVLSM, which is not installed.",
       "Install the package nvlsm.",
       {"sudo apt-get install nvlsm", fm_restart_command}},
  };
  return situations;
}

// A prerequisite that the machine lacks, though no log line says so.
Finding unlogged_prerequisite(std::string_view kind, const Evidence& evidence) {
  const Situation& situation = *std::ranges::find(
      fm_prerequisites(), kind, [](const Situation& candidate) { return candidate.kinds.front(); });
  return {.message = std::string(situation.message),
          .fix = std::string(situation.fix),
          .commands = {situation.commands.begin(), situation.commands.end()},
          .evidence = {evidence}};
}

std::optional<Finding> missing_nvlink5_prerequisite(const Machine& machine) {
  const Nvlsm& nvlsm = machine.services.nvlsm;
  const Fact<bool>& is_active = machine.services.fabric_manager.is_active;
  if (!is_active) {
    return std::nullopt;
  }
  if (is_active->value) {
    if (!nvlsm.is_active || nvlsm.is_active->value) {
      return std::nullopt;
    }
    return Finding{
        .message = "Fabric Manager runs, but NVLSM, which routes the NVSwitches for it, does not.",
        .fix = "Read /var/log/nvlsm.log. Then stop the GPU jobs, reset the GPUs and start both again.",
        .commands = {std::string(fm_stop_command), std::string(gpu_reset_command),
                     std::string(fm_start_command)},
        .evidence = {nvlsm.is_active->evidence}};
  }
  const Fact<std::vector<std::string>>& modules = machine.host.modules;
  if (modules && !machine.is_damaged(modules->evidence.source) &&
      std::ranges::find(modules->value, "ib_umad") == modules->value.end()) {
    return unlogged_prerequisite("fm-ib-umad-missing", modules->evidence);
  }
  if (nvlsm.is_installed && !nvlsm.is_installed->value) {
    return unlogged_prerequisite("fm-nvlsm-missing", nvlsm.is_installed->evidence);
  }
  return std::nullopt;
}

}  // namespace

void check_fm_prerequisites(const Machine& machine, Verdicts& out) {
  if (is_fabric_manager_unneeded(machine) || report_situations(machine, fm_prerequisites(), out)) {
    return;
  }
  const Platform& platform = machine.platform;
  if (platform.mount != GpuMount::managed_board || !platform.needs_fabric_manager.has_value()) {
    if (!platform.mount) {
      pass_if_started(machine, out);
    }
  } else if (std::optional<Finding> finding = missing_nvlink5_prerequisite(machine)) {
    out.fail(std::move(*finding));
  } else {
    pass_if_started(machine, out);
  }
}

}  // namespace topotriage
