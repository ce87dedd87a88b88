// Works out which bridge is above each function.
#include <algorithm>
#include <utility>

#include "analyzer/model/pci/pci_steps.h"

namespace topotriage {
namespace {

// Each level of the tree takes a bus, and a domain has 256.
constexpr size_t deepest_tree = 256;

void report_bad_bridge(const PciDevice& bridge, std::string_view what, std::vector<InputError>& errors) {
  constexpr size_t most_errors = 100;
  if (errors.size() < most_errors) {
    errors.push_back(
        {ErrorType::dump_malformed, bridge.evidence.source, fmt::format("{} {}", bridge.address, what)});
  }
}

// A dead bridge hides its bus numbers. Firmware gives them out depth first, so they can be counted again.
// Returns the first bus that is left.
unsigned number_dead_bridges(uint32_t domain, unsigned bus, unsigned last_bus, PciTree& pci) {
  unsigned next = bus + 1;
  auto entry = pci.devices.lower_bound({domain, static_cast<uint8_t>(bus), 0, 0});
  for (; entry != pci.devices.end() && entry->first.domain == domain && entry->first.bus == bus; ++entry) {
    PciDevice& bridge = entry->second;
    if (bridge.buses) {
      next = std::max(next, bridge.buses->subordinate + 1U);
    } else if (bridge.is_dead() && bridge.has_class(pci_class::pci_bridge) && next <= last_bus) {
      const unsigned secondary = next;
      next = number_dead_bridges(domain, secondary, last_bus, pci);
      bridge.buses = {static_cast<uint8_t>(secondary), static_cast<uint8_t>(next - 1)};
    }
  }
  return next;
}

// lspci and config space name no parent, only the buses below each bridge.
void find_parents_by_bus(PciTree& pci, std::vector<InputError>& errors) {
  std::map<std::pair<uint32_t, uint8_t>, Address> bridge_of_bus;
  for (const auto& [address, device] : pci.devices) {
    // Firmware leaves the numbers of an unused bridge at zero.
    if (!device.buses || device.buses->secondary == 0) {
      continue;
    }
    if (device.buses->secondary == address.bus) {
      report_bad_bridge(device, "is a bridge to its own bus", errors);
    } else if (bridge_of_bus.try_emplace({address.domain, device.buses->secondary}, address).second &&
               !device.is_dead()) {
      number_dead_bridges(address.domain, device.buses->secondary, device.buses->subordinate, pci);
    }
  }
  for (auto& [address, device] : pci.devices) {
    // A PF with many VFs spills them onto the next buses.
    const Address place = device.physical_function.value_or(address);
    const auto bridge = bridge_of_bus.find({place.domain, place.bus});
    if (!device.parent && !device.sysfs_path && bridge != bridge_of_bus.end()) {
      device.parent = bridge->second;
    }
  }
}

enum class Climb { reaches_root, returns_to_start, never_ends };

Climb climb_from(const PciDevice& start, const PciTree& pci) {
  const PciDevice* bridge = pci.parent_of(start);
  for (size_t depth = 0; depth < deepest_tree; ++depth) {
    if (bridge == nullptr) {
      return Climb::reaches_root;
    }
    if (bridge == &start) {
      return Climb::returns_to_start;
    }
    bridge = pci.parent_of(*bridge);
  }
  return Climb::never_ends;
}

void cut_parents_where(Climb outcome, std::string_view what, PciTree& pci, std::vector<InputError>& errors) {
  for (auto& [address, device] : pci.devices) {
    if (climb_from(device, pci) == outcome) {
      device.parent.reset();
      report_bad_bridge(device, what, errors);
    }
  }
}

// A switch is two levels of bridges: its upstream port, then its downstream ports.
PortType port_type_below(const PciDevice* parent) {
  if (parent == nullptr) {
    return PortType::root_port;
  }
  if (parent->faces_down()) {
    return PortType::upstream_port;
  }
  return parent->port_type == PortType::upstream_port ? PortType::downstream_port : PortType::conventional;
}

void pass_down(PciDevice& device, const PciDevice* parent, PciTree& pci) {
  if (parent != nullptr) {
    device.root_bus = parent->root_bus;
  } else if (pci.has_hierarchy) {
    device.root_bus = RootBus{device.address.domain, device.address.bus};
  }
  const bool is_bridge = device.has_class(pci_class::pci_bridge) || !device.children.empty();
  if (is_bridge && !device.port_type && pci.has_hierarchy) {
    device.port_type = port_type_below(parent);
  }
  // Some firmware gives the slot's name to the port above it.
  if (!is_bridge && !device.slot && parent != nullptr && parent->faces_down()) {
    device.slot = parent->slot;
  }
  for (const Address child : device.children) {
    pass_down(pci.devices.at(child), &device, pci);
  }
}

}  // namespace

void link_pci_hierarchy(PciTree& pci, std::vector<InputError>& errors) {
  find_parents_by_bus(pci, errors);
  cut_parents_where(Climb::returns_to_start, "is listed below itself", pci, errors);
  cut_parents_where(Climb::never_ends, "is listed deeper than a PCI tree can be", pci, errors);
  for (auto& [address, device] : pci.devices) {
    if (pci.parent_of(device) == nullptr) {
      device.parent.reset();
    } else {
      pci.devices.at(*device.parent).children.push_back(address);
    }
  }
  for (auto& [address, device] : pci.devices) {
    if (!device.parent) {
      pass_down(device, nullptr, pci);
    }
  }
}

}  // namespace topotriage
