#include "analyzer/rules/nic/port_siblings.h"

#include <algorithm>
#include <map>

namespace topotriage {
namespace {

// The GPUs that a port serves, by name; empty if it shares a PCIe switch with none.
using Rail = std::vector<std::string>;

Rail rail_in_tree(const Topology& topology, Address address) {
  Rail rail;
  for (const Complex& complex : topology.complexes) {
    if (complex.topology_class != TopologyClass::numa && std::ranges::count(complex.pfs, address) > 0) {
      for (const Address gpu : complex.gpus) {
        rail.push_back(to_string(gpu));
      }
    }
  }
  return rail;
}

Rail rail_in_matrix(const Matrix& matrix, const std::string& adapter) {
  const auto nic = std::ranges::find(matrix.nics, adapter);
  Rail rail;
  for (size_t row = 0; nic != matrix.nics.end() && row < matrix.gpus.size(); ++row) {
    const std::string& cell =
        matrix.cells[row][matrix.gpus.size() + static_cast<size_t>(nic - matrix.nics.begin())];
    if (cell == "PIX" || cell == "PXB") {
      rail.push_back(std::to_string(matrix.gpus[row]));
    }
  }
  return rail;
}

Rail rail_of(const Machine& machine, const RdmaPort& port) {
  if (port.address && machine.pci.has_hierarchy) {
    return rail_in_tree(machine.topology, *port.address);
  }
  return machine.matrix ? rail_in_matrix(*machine.matrix, port.adapter) : Rail();
}

// The number of good ports that more than half of the rails reach.
size_t usual_count(std::vector<size_t> counts) {
  std::ranges::sort(counts);
  return counts[(counts.size() - 1) / 2];
}

}  // namespace

std::vector<PortGroup> group_like_ports(const Machine& machine) {
  using Kind =
      std::tuple<std::optional<std::string>, std::optional<std::string>, std::optional<std::string>, bool>;
  std::map<Kind, PortGroup> kinds;
  for (const RdmaPort& port : machine.rdma_ports) {
    const PciDevice* device = port.address ? machine.pci.find(*port.address) : nullptr;
    const bool is_virtual = device != nullptr && device->kind == DeviceKind::nic_vf;
    if (!port.manages_nvswitches) {
      kinds[{port.chip, port.board_id, port.readings.link_layer, is_virtual}].push_back(&port);
    }
  }
  std::vector<PortGroup> groups;
  groups.reserve(kinds.size());
  for (auto& [kind, ports] : kinds) {
    groups.push_back(std::move(ports));
  }
  return groups;
}

OddPorts find_odd_ports(const Machine& machine, const PortGroup& group,
                        const std::function<bool(const RdmaPort&)>& is_good) {
  const auto is_bad = [&](const RdmaPort* port) { return !is_good(*port); };
  std::map<Rail, PortGroup> rails;
  for (const RdmaPort* port : group) {
    rails[rail_of(machine, *port)].push_back(port);
  }
  rails.erase(Rail());

  OddPorts odd{.are_rails = rails.size() > 2};
  if (!odd.are_rails) {
    constexpr size_t many = 4;
    if (group.size() >= many && std::ranges::count_if(group, is_bad) == 1) {
      odd.ports.push_back(*std::ranges::find_if(group, is_bad));
    }
    return odd;
  }
  const auto count_good = [&](const PortGroup& ports) {
    return ports.size() - static_cast<size_t>(std::ranges::count_if(ports, is_bad));
  };
  std::vector<size_t> counts;
  counts.reserve(rails.size());
  for (const auto& [rail, ports] : rails) {
    counts.push_back(count_good(ports));
  }
  const size_t usual = usual_count(counts);
  for (const auto& [rail, ports] : rails) {
    if (count_good(ports) < usual) {
      std::ranges::copy_if(ports, std::back_inserter(odd.ports), is_bad);
    }
  }
  return odd;
}

}  // namespace topotriage
