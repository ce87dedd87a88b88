#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/pci/nic_boards.h"
#include "analyzer/model/pci/pci_tree.h"

namespace topotriage {

enum class TopologyClass { dma, inline_switch, numa, none, unknown };

// The stable name, such as "inline".
std::string_view to_string(TopologyClass topology_class);

// GPUs and the NIC functions that serve them.
struct Complex {
  TopologyClass topology_class = TopologyClass::unknown;
  std::vector<Address> gpus;
  std::vector<Address> pfs;
  std::optional<Address> dma;
  std::optional<int> numa_node;

  // The upstream port of the switch that the GPUs share with the NICs or the DMA function.
  std::optional<Address> shared_switch;
  bool is_known_shape = true;  // false for a DMA function whose path to its GPU is not NVIDIA's
};

struct TopologyError {
  ErrorType type = ErrorType::topology_not_supported;
  std::string message;
  std::vector<Address> devices;
  std::vector<Evidence> evidence;
};

struct Topology {
  TopologyClass topology_class = TopologyClass::unknown;
  std::vector<Complex> complexes;
  std::vector<TopologyError> errors;  // the gravest first
};

Topology classify_topology(const PciTree& pci, const std::vector<NicBoard>& boards, bool is_guest);

}  // namespace topotriage
