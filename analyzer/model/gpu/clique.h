#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "parsers/facts/fabric_state.h"

namespace topotriage {

// The GPUs that can reach each other over NVLink. An id means something only within its cluster.
struct Clique {
  std::string cluster_uuid;
  uint32_t id = 0;

  auto operator<=>(const Clique&) const = default;

  // A single-node fabric has a cluster UUID of zeros.
  bool is_multi_node() const { return cluster_uuid.find_first_not_of("0-") != std::string::npos; }
};

inline std::optional<Clique> clique_of(const GpuFabric& fabric) {
  if (!fabric.cluster_uuid || !fabric.clique_id) {
    return std::nullopt;
  }
  return Clique{fabric.cluster_uuid->value, fabric.clique_id->value};
}

inline bool has_state(const GpuFabric& fabric, FabricState state) {
  return fabric.state && fabric.state->value == state;
}

// A GPU that does not answer has the error's text in every field, and so no state.
inline bool is_unreadable(const GpuFabric& fabric) {
  return !fabric.state && fabric.status &&
         (fabric.status->value == "GPU is lost" || fabric.status->value == "GPU requires reset" ||
          fabric.status->value == "Unknown Error");
}

// Completed with Success. Some sources, such as check-fabric, show no status.
inline bool is_attached(const GpuFabric& fabric) {
  return has_state(fabric, FabricState::completed) && (!fabric.status || fabric.status->value == "Success");
}

}  // namespace topotriage
