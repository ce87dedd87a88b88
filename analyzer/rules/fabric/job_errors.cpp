// What to look at when CUDA waits for a fabric depends on who runs it.
#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"

namespace topotriage {

void check_cuda_ready(const Machine& machine, Verdicts& out) {
  Finding* logged = standing_log_finding(out);
  if (logged == nullptr) {
    return;
  }
  const FindingBuilder finding(*logged);
  if (machine.platform.mount == GpuMount::rack) {
    finding
        .advise(Action::collect_more, "Check the GPUs' fabric state, and NMX-C on the rack's switch trays.")
        .run(missing::gpu_query.command);
  } else if (is_fabric_manager_unneeded(machine)) {
    finding.advise(Action::reconfigure,
                   "This machine shows no NVSwitch. If it is a guest on an HGX, its host must run Fabric "
                   "Manager and activate the guest's partition, or disable NVLink for a lone GPU.");
  } else {
    finding.run(missing::fm_status.command).run(missing::fm_log.command);
  }
}

}  // namespace topotriage
