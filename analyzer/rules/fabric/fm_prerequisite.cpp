// What Fabric Manager needs beside it on HGX B200 and B300.
#include <algorithm>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"

namespace topotriage {
namespace {

// For a prerequisite that the machine lacks, though no log line says so.
void report_unlogged(Event lack, const Evidence& evidence, Verdicts& out) {
  const Rule& entry = *out.rulebook->find_event(lack);
  out.fail_as(entry, Subject::host()).say("{}", entry.message).cite(evidence);
}

bool report_nvlink5_prerequisite(const Machine& machine, Verdicts& out) {
  const Nvlsm& nvlsm = machine.services.nvlsm;
  const Fact<bool>& is_active = machine.services.fabric_manager.is_active;
  if (!is_active) {
    return false;
  }
  if (is_active->value) {
    if (!nvlsm.is_active || nvlsm.is_active->value) {
      return false;
    }
    out.fail(Subject::host())
        .say("Fabric Manager runs, but NVLSM, which routes the NVSwitches for it, does not.")
        .advise(
            Action::reset_gpu,
            "Stop the GPU jobs, reset the GPUs and start both again. /var/log/nvlsm.log shows why it ended.")
        .run(fm_stop_command)
        .run(gpu_reset_command)
        .run(fm_start_command)
        .cite(nvlsm.is_active->evidence);
    return true;
  }
  const Fact<std::vector<std::string>>& modules = machine.host.modules;
  if (modules && !machine.is_damaged(modules->evidence.source) &&
      std::ranges::find(modules->value, "ib_umad") == modules->value.end()) {
    report_unlogged(event::fm_ib_umad_missing, modules->evidence, out);
    return true;
  }
  if (nvlsm.is_installed && !nvlsm.is_installed->value) {
    report_unlogged(event::fm_nvlsm_missing, nvlsm.is_installed->evidence, out);
    return true;
  }
  return false;
}

}  // namespace

void check_fm_prerequisites(const Machine& machine, Verdicts& out) {
  if (withdraw_if_unneeded(machine, out) || standing_log_finding(out) != nullptr) {
    return;
  }
  const Platform& platform = machine.platform;
  if (platform.mount != GpuMount::managed_board || !platform.needs_fabric_manager.has_value()) {
    if (!platform.mount) {
      pass_if_started(machine, out);
    }
  } else if (!report_nvlink5_prerequisite(machine, out)) {
    pass_if_started(machine, out);
  }
}

}  // namespace topotriage
