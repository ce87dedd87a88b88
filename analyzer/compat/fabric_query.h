#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/machine.h"

namespace topotriage {

// What NVML would have told NVIDIA's check-fabric on this machine.
struct FabricQuery {
  // NVML leaves zeros in the fields that nvidia-smi prints as N/A.
  struct Answer {
    int index = 0;
    std::string uuid;
    FabricState state = FabricState::not_supported;
    std::string cluster_uuid = "00000000-0000-0000-0000-000000000000";
    uint32_t clique_id = 0;
  };

  // It ends the query.
  struct Error {
    std::string call;
    std::string reason;
  };

  size_t gpu_count = 0;
  std::vector<Answer> answers;
  std::optional<Error> error;

  // 1 for an error, else 2 if a GPU has no fabric.
  int exit_code() const;
};

FabricQuery query_fabric(const Machine& machine);

}  // namespace topotriage
