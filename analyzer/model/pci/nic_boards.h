#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/pci/pci_tree.h"

namespace topotriage {

struct Nic {
  std::optional<Address> parent;
  std::vector<Address> pfs;
};

struct NicBoard {
  std::optional<std::string> serial;
  std::string model;
  std::vector<Nic> nics;
};

std::vector<NicBoard> group_nic_boards(const PciTree& pci);

}  // namespace topotriage
