// What jobs meet when the fabric is not ready, or the driver and Fabric Manager disagree about it.
#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"

namespace topotriage {

void check_stale_registration(const Machine& machine, Verdicts& out) {
  static const Situation stale = {
      {"fabric-state-out-of-sync", "fm-gpu-handle-unknown", "fm-multicast-refused"},
      "The driver and Fabric Manager disagree on which GPUs are registered, as after a restart with no GPU "
      "reset. Multicast fails, though the GPUs may still say Completed.",
      {},
      {fm_stop_command, gpu_reset_command, fm_start_command}};
  report_situations(machine, {&stale, 1}, out);
}

void check_multicast(const Machine& machine, Verdicts& out) {
  static const std::vector<Situation> situations = {
      {{"nccl-nvls-bind-failed"},
       "NCCL could not bind NVLink SHARP (NVLS) multicast memory. Fabric Manager is absent, out of step or "
       "slow.",
       {},
       {missing::fm_status.command, "export NCCL_NVLS_ENABLE=0"}},
      {{"nccl-nvls-failed"},
       "A CUDA call failed while NCCL set up NVLink SHARP (NVLS) multicast. That is common after Fabric "
       "Manager "
       "was restarted with no GPU reset.",
       {},
       {missing::fm_status.command, "export NCCL_NVLS_ENABLE=0"}},
  };
  report_situations(machine, situations, out);
}

void check_cuda_ready(const Machine& machine, Verdicts& out) {
  static const Situation not_ready = {
      {"cuda-not-ready"},
      "CUDA failed with error 802, \"system not yet initialized\": the NVLink "
      "fabric was not set up."};
  std::optional<Finding> finding = find_situation(machine, not_ready);
  if (!finding) {
    return;
  }
  finding->brief = "CUDA error 802";
  if (finding->is_history) {
    out.fail(std::move(*finding));
    return;
  }
  if (machine.platform.mount == GpuMount::rack) {
    finding->fix = "Check the GPUs' fabric state, and NMX-C on the rack's switch trays.";
    finding->commands = {std::string(missing::gpu_query.command)};
  } else if (is_fabric_manager_unneeded(machine)) {
    finding->fix =
        "This machine shows no NVSwitch. If it is a guest on an HGX, its host must run Fabric Manager "
        "and activate the guest's partition, or disable NVLink for a lone GPU.";
  } else {
    finding->commands = {std::string(missing::fm_status.command), std::string(missing::fm_log.command)};
  }
  out.fail(std::move(*finding));
}

}  // namespace topotriage
