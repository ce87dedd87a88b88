#include "analyzer/model/pci/nic_boards.h"

#include <map>

namespace topotriage {
namespace {

// A link leads to one device, whose functions past the eighth take further device numbers. On a shared bus
// each device number is a device of its own.
Address first_function_of_nic(const PciDevice& pf, const PciTree& pci) {
  const PciDevice* port = pci.parent_of(pf);
  const PciDevice* first = pci.find({pf.address.domain, pf.address.bus, 0, 0});
  const bool is_on_link =
      port != nullptr && port->faces_down() && first != nullptr && first->kind == DeviceKind::nic;
  return is_on_link ? first->address : pf.address.function_zero();
}

std::optional<std::string> serial_of_nic(const Nic& nic, const PciTree& pci) {
  for (const Address pf : nic.pfs) {
    if (std::optional<std::string> serial = pci.devices.at(pf).vpd_field("SN")) {
      return serial;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<NicBoard> group_nic_boards(const PciTree& pci) {
  std::map<Address, Nic> nics;
  for (const PciDevice* pf : pci.of_kind(DeviceKind::nic)) {
    Nic& nic = nics[first_function_of_nic(*pf, pci)];
    nic.parent = pf->parent;
    nic.pfs.push_back(pf->address);
  }

  std::vector<NicBoard> boards;
  std::map<std::string, size_t> position_of_serial;
  for (const auto& [address, nic] : nics) {
    const std::optional<std::string> serial = serial_of_nic(nic, pci);
    const size_t position =
        serial ? position_of_serial.try_emplace(*serial, boards.size()).first->second : boards.size();
    if (position == boards.size()) {
      boards.push_back({serial, pci.devices.at(nic.pfs.front()).model, {}});
    }
    boards[position].nics.push_back(nic);
  }
  return boards;
}

}  // namespace topotriage
