#pragma once

#include <optional>
#include <vector>

#include "analyzer/model/pci/pci_tree.h"

namespace topotriage {

// One hop on the way from the CPU to a GPU or a data NIC. The pointers are into the tree.
struct DataLink {
  const PciDevice* port = nullptr;       // the upper end; null if the input does not show it
  const PciDevice* device = nullptr;     // the lower end: a GPU, a NIC or a switch's upstream port
  std::vector<const PciDevice*> served;  // the GPUs and NIC functions that it leads to
  Fact<LinkMode> state;                  // unknown too for a link that is powered down

  // The lower of what the two ends can do; zero where one of them is unknown.
  LinkMode best;

  // A guest's ports are made up. On NVIDIA's CPUs a GPU's data goes over NVLink-C2C, and its PCIe path is
  // narrow or slow by design. Such a link can only be compared with its siblings.
  bool should_reach_best_width = true;
  bool should_reach_best_speed = true;

  bool serves_only_gpus() const;

  // The port, the device, and the device's other functions that are served.
  std::vector<const PciDevice*> ends() const;
};

// Links that lead to the same model in the same role, and so should look alike.
using SiblingLinks = std::vector<DataLink>;

// Links to dead devices are left out.
std::vector<SiblingLinks> find_data_links(const PciTree& pci, bool is_guest);

}  // namespace topotriage
