#include "analyzer/rules/nic/port_siblings.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

#include "analyzer/rules/core/gpu_access.h"

namespace topotriage {
namespace {

using Rail = std::vector<std::string>;

Rail rail_in_tree(const Machine& machine, Address address) {
  Rail rail;
  for (const Complex& complex : machine.topology.complexes) {
    if (complex.topology_class != TopologyClass::numa && std::ranges::count(complex.pfs, address) > 0) {
      for (const Address gpu : complex.gpus) {
        const Gpu* known = machine.gpus.at_address(gpu);
        rail.push_back(known != nullptr ? known->label() : fmt::format("GPU {}", gpu));
      }
    }
  }
  return rail;
}

Rail rail_in_matrix(const Matrix& matrix, const std::string& adapter) {
  const auto nic = adapter.empty() ? matrix.nics.end() : std::ranges::find(matrix.nics, adapter);
  Rail rail;
  for (size_t row = 0; nic != matrix.nics.end() && row < matrix.gpus.size(); ++row) {
    const std::string& cell =
        matrix.cells[row][matrix.gpus.size() + static_cast<size_t>(nic - matrix.nics.begin())];
    if (cell == "PIX" || cell == "PXB") {
      rail.push_back(fmt::format("GPU {}", matrix.gpus[row]));
    }
  }
  return rail;
}

// The number of good ports that more than half of the rails reach.
size_t usual_count(std::vector<size_t> counts) {
  std::ranges::sort(counts);
  return counts[(counts.size() - 1) / 2];
}

PortGroup ports_failing(const PortGroup& ports, const PortTest& is_good) {
  PortGroup failing = ports;
  std::erase_if(failing, [&](const RdmaPort* port) { return is_good(*port); });
  return failing;
}

}  // namespace

bool is_whole_capture(const Machine& machine) {
  return is_capture_of_host(machine) ||
         std::ranges::count(machine.rdma_ports, PortTool::sysfs, &RdmaPort::tool) > 0;
}

std::vector<PortGroup> group_like_ports(const Machine& machine) {
  using Label = std::optional<std::string>;
  std::map<std::tuple<Label, Label, Label, bool, bool>, PortGroup> kinds;
  const bool is_capture = is_whole_capture(machine);
  for (const RdmaPort& port : machine.rdma_ports) {
    const PciDevice* device = port.address ? machine.pci.find(*port.address) : nullptr;
    const bool is_virtual = device != nullptr && device->kind == DeviceKind::nic_vf;
    // A capture runs ethtool on every interface, and this one is no RDMA port's.
    const bool is_other_nic = is_capture && port.tool == PortTool::ethtool;
    if (!port.manages_nvswitches && port.tool != PortTool::fabric && !is_other_nic) {
      kinds[{port.chip, port.board_id, port.readings.link_layer, is_virtual, port.is_listed()}].push_back(
          &port);
    }
  }
  std::vector<PortGroup> groups;
  groups.reserve(kinds.size());
  for (auto& [kind, ports] : kinds) {
    groups.push_back(std::move(ports));
  }
  return groups;
}

std::vector<PortGroup> readable_groups(const Machine& machine, const PortTest& is_readable,
                                       const Missing& reason, Verdicts& out) {
  const bool has_no_nic = machine.pci.is_complete && machine.nic_boards.empty();
  std::vector<PortGroup> groups = group_like_ports(machine);
  if (groups.empty() && !has_no_nic && std::ranges::none_of(machine.rdma_ports, is_readable)) {
    out.skip(reason);
  }
  for (PortGroup& group : groups) {
    if (const size_t unread =
            std::erase_if(group, [&](const RdmaPort* port) { return !is_readable(*port); })) {
      out.skip(reason, unread);
    }
  }
  std::erase_if(groups, [](const PortGroup& group) { return group.empty(); });
  return groups;
}

std::vector<std::string> gpus_served(const Machine& machine, std::optional<Address> address,
                                     const std::string& adapter) {
  if (address && machine.pci.has_hierarchy) {
    return rail_in_tree(machine, *address);
  }
  return machine.matrix ? rail_in_matrix(*machine.matrix, adapter) : Rail();
}

std::optional<PortGroup> find_odd_rails(const Machine& machine, const PortGroup& group,
                                        const PortTest& is_good) {
  std::map<Rail, PortGroup> rails;
  for (const RdmaPort* port : group) {
    rails[gpus_served(machine, port->address, port->adapter)].push_back(port);
  }
  rails.erase(Rail());
  if (rails.size() <= 2) {
    return std::nullopt;
  }
  const auto count_good = [&](const PortGroup& ports) {
    return ports.size() - ports_failing(ports, is_good).size();
  };
  std::vector<size_t> counts;
  counts.reserve(rails.size());
  for (const auto& [rail, ports] : rails) {
    counts.push_back(count_good(ports));
  }
  const size_t usual = usual_count(counts);
  PortGroup odd;
  for (const auto& [rail, ports] : rails) {
    if (count_good(ports) < usual) {
      std::ranges::copy(ports_failing(ports, is_good), std::back_inserter(odd));
    }
  }
  return odd;
}

PortGroup find_exceptions(const PortGroup& group, const PortTest& is_good) {
  constexpr size_t many = 4;
  const PortGroup failing = ports_failing(group, is_good);
  return group.size() >= many && failing.size() * 2 < group.size() ? failing : PortGroup();
}

bool has_twin(const Machine& machine, const RdmaPort& port, const PortTest& test) {
  const auto is_twin = [&](const RdmaPort& other) {
    const bool shares_card =
        (port.card_guid && port.card_guid == other.card_guid) ||
        (port.address && other.address && port.address->function_zero() == other.address->function_zero());
    return &other != &port && shares_card && test(other);
  };
  return (port.card_guid || port.address) && std::ranges::any_of(machine.rdma_ports, is_twin);
}

}  // namespace topotriage
