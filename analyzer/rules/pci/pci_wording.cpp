#include "analyzer/rules/pci/pci_wording.h"

#include <map>
#include <set>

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

Finding finding_on_link(const DataLink& link, std::string message) {
  Finding finding{.message = std::move(message), .devices = {link.device->address}};
  if (link.port != nullptr) {
    finding.devices.push_back(link.port->address);
  }
  return finding;
}

std::vector<SiblingLinks> links_to_judge(const Machine& machine, Verdicts& out) {
  if (machine.pci.devices.empty()) {
    out.skip(missing::pci_listing);
  }
  return find_data_links(machine.pci, machine.host.is_guest.value_or(false));
}

void also_blame(Finding& finding, const std::vector<Address>& addresses) {
  std::set<Address> named(finding.devices.begin(), finding.devices.end());
  for (const Address address : addresses) {
    if (named.insert(address).second) {
      finding.devices.push_back(address);
    }
  }
}

void add_some_evidence(Finding& finding, const Evidence& evidence) {
  constexpr size_t most_lines = 32;
  if (finding.evidence.size() < most_lines) {
    finding.evidence.push_back(evidence);
  }
}

// GRUB would end the command at a bare semicolon, so the value keeps its quotes.
std::vector<std::string> config_acs_commands(const std::vector<AcsRequirement>& requirements) {
  return {fmt::format(R"(echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX pci=config_acs=\"{}\""')"
                      " | sudo tee /etc/default/grub.d/config-acs.cfg",
                      config_acs_value(requirements)),
          "sudo update-grub"};
}

std::vector<std::string> setpci_commands(const std::vector<AcsRequirement>& requirements) {
  std::map<std::string, std::vector<std::string>> ports_by_operation;
  for (const AcsRequirement& requirement : requirements) {
    ports_by_operation[setpci_operation(requirement.pattern)].push_back(to_string(requirement.port));
  }
  std::vector<std::string> commands;
  commands.reserve(ports_by_operation.size());
  for (const auto& [operation, ports] : ports_by_operation) {
    commands.push_back(ports.size() == 1 ? fmt::format("sudo setpci -s {} {}", ports.front(), operation)
                                         : fmt::format("for port in {}; do sudo setpci -s $port {}; done",
                                                       fmt::join(ports, " "), operation));
  }
  return commands;
}

}  // namespace topotriage
