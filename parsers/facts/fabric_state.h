#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/facts/evidence.h"

namespace topotriage {

enum class FabricState { not_supported, not_started, in_progress, completed, unknown };

constexpr std::string_view to_string(FabricState state) {
  switch (state) {
    case FabricState::not_supported:
      return "not_supported";
    case FabricState::not_started:
      return "not_started";
    case FabricState::in_progress:
      return "in_progress";
    case FabricState::completed:
      return "completed";
    case FabricState::unknown:
      break;
  }
  return "unknown";
}

// A GPU's registration with the NVLink fabric. "N/A" is left out, but for the state, where it is
// not_supported.
struct GpuFabric {
  Fact<FabricState> state;
  Fact<std::string> status;  // "Success", "Insufficient Resources", ...
  Fact<uint32_t> clique_id;
  Fact<std::string> cluster_uuid;  // lower case

  // By the XML element's name: summary, bandwidth, route_recovery_in_progress, route_unhealthy,
  // access_timeout_recovery, incorrect_configuration, partition_assigned.
  std::map<std::string, Seen<std::string>> health;
};

}  // namespace topotriage
