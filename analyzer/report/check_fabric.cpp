#include "analyzer/report/check_fabric.h"

#include "analyzer/compat/fabric_query.h"
#include "analyzer/report/escape.h"

namespace topotriage {

CommandOutput check_fabric(const Machine& machine) {
  const FabricQuery query = query_fabric(machine);
  CommandOutput output{.exit_code = query.exit_code()};
  if (query.gpu_count > 0) {
    output.out = fmt::format("Discovered {} GPU(s)\n", query.gpu_count);
  }
  for (const FabricQuery::Answer& gpu : query.answers) {
    output.out += fmt::format("GPU {} ({})", gpu.index, printable(gpu.uuid));
    if (gpu.state == FabricState::not_supported) {
      output.out += ": fabric NOT SUPPORTED\n";
    } else {
      output.out += fmt::format("\n  clusterUuid : {}\n  cliqueId    : {}\n  state       : {} ({})\n",
                                printable(gpu.cluster_uuid), gpu.clique_id, to_string(gpu.state),
                                static_cast<int>(gpu.state));
    }
  }
  if (query.error) {
    output.err = fmt::format("{}: {}\n", query.error->call, printable(query.error->reason));
  }
  return output;
}

}  // namespace topotriage
