#include "analyzer/rules/pci/pci_wording.h"

#include "parsers/facts/text.h"

namespace topotriage {

std::string part_label(const Machine& machine, Address address) {
  const std::string name = machine.name_of(address);
  return is_digit(name.back()) ? name : fmt::format("{} {}", name, address);
}

std::string part_labels(const Machine& machine, const std::vector<Address>& addresses) {
  std::vector<std::string> labels;
  labels.reserve(addresses.size());
  for (const Address address : addresses) {
    labels.push_back(part_label(machine, address));
  }
  return list_in_words(labels);
}

std::string link_subject(const Machine& machine, const DataLink& link) {
  if (link.device->kind != DeviceKind::bridge) {
    return "The link";
  }
  std::vector<Address> served;
  served.reserve(link.served.size());
  for (const PciDevice* part : link.served) {
    served.push_back(part->address);
  }
  return fmt::format("This switch's uplink, which serves {},", part_labels(machine, served));
}

Subject ends_to_blame(const DataLink& link) {
  Subject subject(link.device->address);
  if (link.port != nullptr) {
    subject.devices.push_back(link.port->address);
  }
  return subject;
}

std::vector<SiblingLinks> links_to_judge(const Machine& machine, Verdicts& out) {
  if (machine.pci.devices.empty()) {
    out.skip(missing::pci_listing);
  }
  return find_data_links(machine.pci, machine.host.is_guest.value_or(false));
}

}  // namespace topotriage
