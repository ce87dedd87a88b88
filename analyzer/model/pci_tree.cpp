#include "analyzer/model/pci_tree.h"

namespace topotriage {

std::string_view to_string(DeviceKind) { return "other"; }
const PciDevice* PciTree::find(Address) const { return nullptr; }
std::vector<const PciDevice*> PciTree::of_kind(DeviceKind) const { return {}; }
std::vector<const PciDevice*> PciTree::ancestors(Address) const { return {}; }
std::vector<const PciDevice*> PciTree::descendants(Address) const { return {}; }
PciTree build_pci_tree(const Facts&, std::vector<InputError>&) { return {}; }

}  // namespace topotriage
