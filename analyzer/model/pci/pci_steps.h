#pragma once

#include <vector>

#include "analyzer/model/pci/pci_tree.h"

// The steps of build_pci_tree, in order.
namespace topotriage {

// Marks VFs, and gives them the ids that their own config space hides.
void find_virtual_functions(PciTree& pci);

// Sets parents, children, root buses and port types. The result has no loop, whatever the input says.
void link_pci_hierarchy(PciTree& pci, std::vector<InputError>& errors);

// Sets kinds, models and `looks_virtual`.
void identify_pci_devices(PciTree& pci);

}  // namespace topotriage
