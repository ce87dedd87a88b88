#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/pci/pci_tree.h"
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
  std::optional<std::string> chip;      // "MT4129"
  std::optional<std::string> board_id;  // the PSID
  bool manages_nvswitches = false;      // on HGX B200 and B300; it carries no data
  PortRecord readings;
};

// By adapter, then port. What sysfs says beats ibstat.
std::vector<RdmaPort> merge_rdma_ports(const Facts& facts, const PciTree& pci);

}  // namespace topotriage
