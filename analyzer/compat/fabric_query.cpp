#include "analyzer/compat/fabric_query.h"

#include <algorithm>

#include "analyzer/model/gpu/clique.h"

namespace topotriage {
namespace {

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

FabricQuery::Answer fabric_answer(int index, const Gpu& gpu) {
  FabricQuery::Answer answer{.index = index, .uuid = gpu.uuid.value_or("unknown")};
  if (gpu.fabric.state) {
    answer.state = gpu.fabric.state->value;
  }
  if (gpu.fabric.cluster_uuid) {
    answer.cluster_uuid = gpu.fabric.cluster_uuid->value;
  }
  if (gpu.fabric.clique_id) {
    answer.clique_id = gpu.fabric.clique_id->value;
  }
  return answer;
}

}  // namespace

int FabricQuery::exit_code() const {
  if (error) {
    return 1;
  }
  return std::ranges::count(answers, FabricState::not_supported, &Answer::state) > 0 ? 2 : 0;
}

FabricQuery query_fabric(const Machine& machine) {
  std::vector<const Gpu*> gpus = machine.gpus.records();
  std::erase_if(gpus, [](const Gpu* gpu) { return !gpu->is_queried; });
  FabricQuery query{.gpu_count = gpus.size()};
  if (gpus.empty()) {
    const Fact<NvmlFailure>& failure = machine.gpus.nvml_failure;
    const std::string_view reason = failure ? nvml_error_text(failure->value)
                                            : "the input has no GPU query; add the output of nvidia-smi -q";
    query.error = {"nvmlInit", std::string(reason)};
  }
  for (const Gpu* gpu : gpus) {
    const int index = gpu->index.value_or(static_cast<int>(query.answers.size()));
    if (is_unreadable(gpu->fabric)) {
      query.error = {fmt::format("GetGpuFabricInfo[{}]", index), gpu->fabric.status->value};
      break;
    }
    query.answers.push_back(fabric_answer(index, *gpu));
  }
  return query;
}

}  // namespace topotriage
