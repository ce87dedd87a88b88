#include "analyzer/report/check_fabric.h"

#include <algorithm>

#include "analyzer/model/gpu/clique.h"
#include "analyzer/report/escape.h"

namespace topotriage {
namespace {

constexpr int exit_nvml_failed = 1;
constexpr int exit_no_fabric = 2;

// In NVML's words.
std::string_view nvml_error_text(NvmlFailure failure) {
  switch (failure) {
    case NvmlFailure::driver_not_loaded:
      return "Driver Not Loaded";
    case NvmlFailure::version_mismatch:
      return "Driver/library version mismatch";
    case NvmlFailure::no_devices:
      return "Not Found";
    case NvmlFailure::other:
      break;
  }
  return "Unknown Error";
}

// NVML leaves zeros in the fields that nvidia-smi prints as N/A.
std::string fabric_block(const GpuFabric& fabric) {
  constexpr std::string_view zero_uuid = "00000000-0000-0000-0000-000000000000";
  const FabricState state = fabric.state->value;
  return fmt::format(
      "  clusterUuid : {}\n  cliqueId    : {}\n  state       : {} ({})\n",
      printable(fabric.cluster_uuid ? std::string_view(fabric.cluster_uuid->value) : zero_uuid),
      fabric.clique_id ? fabric.clique_id->value : 0, to_string(state), static_cast<int>(state));
}

}  // namespace

CommandOutput check_fabric(const Machine& machine) {
  const auto count = std::ranges::count_if(machine.gpus.records(), &Gpu::is_queried);
  if (count == 0) {
    const Fact<NvmlFailure>& failure = machine.gpus.nvml_failure;
    const std::string_view reason = failure ? nvml_error_text(failure->value)
                                            : "the input has no GPU query; add the output of nvidia-smi -q";
    return {.err = fmt::format("nvmlInit: {}\n", reason), .exit_code = exit_nvml_failed};
  }

  CommandOutput output{.out = fmt::format("Discovered {} GPU(s)\n", count)};
  int position = 0;
  for (const Gpu* gpu : machine.gpus.records()) {
    if (!gpu->is_queried) {
      continue;
    }
    const int index = gpu->index.value_or(position);
    ++position;
    if (is_unreadable(gpu->fabric)) {
      output.err = fmt::format("GetGpuFabricInfo[{}]: {}\n", index, printable(gpu->fabric.status->value));
      output.exit_code = exit_nvml_failed;
      break;
    }
    output.out += fmt::format("GPU {} ({})", index, printable(gpu->uuid.value_or("unknown")));
    if (!gpu->fabric.state || has_state(gpu->fabric, FabricState::not_supported)) {
      output.out += ": fabric NOT SUPPORTED\n";
      output.exit_code = exit_no_fabric;
    } else {
      output.out += "\n" + fabric_block(gpu->fabric);
    }
  }
  return output;
}

}  // namespace topotriage
