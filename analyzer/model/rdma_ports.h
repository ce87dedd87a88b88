#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/pci_tree.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// One InfiniBand or RoCE port.
struct RdmaPort {
  std::string adapter;  // "mlx5_0"
  int number = 1;
  std::optional<Address> address;
  Fact<bool> is_active;
  Fact<double> rate;  // Gb/s
  Fact<std::string> firmware;
};

std::vector<RdmaPort> merge_rdma_ports(const Facts& facts, const PciTree& pci);

}  // namespace topotriage
