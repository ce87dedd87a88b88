// rdma_topo looks for DMA functions, then for a GPU right below a root port, then for shared switches.
#include "analyzer/compat/rdma_topo_layout.h"

#include <algorithm>

#include "analyzer/model/tables/device_ids.h"
#include "analyzer/rules/pci/acs_redirect.h"

namespace topotriage::rdma_topo {
namespace {

Devices devices_at(const std::vector<Address>& addresses, const PciTree& pci) {
  Devices devices;
  devices.reserve(addresses.size());
  for (const Address address : addresses) {
    devices.push_back(&pci.devices.at(address));
  }
  return devices;
}

// Those below the switch that the NIC is on.
Devices drives_beside(const PciDevice& pf, const PciTree& pci) {
  const Devices above = pci.ancestors(pf.address);
  Devices drives = above.size() > 1 ? pci.descendants(above[1]->address) : Devices();
  std::erase_if(drives, [](const PciDevice* device) { return device->kind != DeviceKind::nvme; });
  return drives;
}

// A switch of another vendor may hold several GPUs and NICs. Each pair is a group.
void add_inline_pairs(const Complex& complex, const PciTree& pci, std::vector<Group>& groups) {
  BoardNics nics;
  for (const PciDevice* pf : devices_at(complex.pfs, pci)) {
    nics[pf->parent].push_back(pf);
  }
  for (const auto& [parent, pfs] : nics) {
    for (const PciDevice* gpu : devices_at(complex.gpus, pci)) {
      groups.push_back({.pfs = pfs, .gpus = {gpu}});
    }
  }
}

std::vector<Group> groups_of(const Topology& topology, const PciTree& pci) {
  std::vector<Group> groups;
  for (const Complex& complex : topology.complexes) {
    if (complex.topology_class != topology.topology_class || complex.gpus.empty() || complex.pfs.empty() ||
        !complex.is_known_shape) {
      continue;
    }
    if (complex.topology_class == TopologyClass::inline_switch) {
      add_inline_pairs(complex, pci, groups);
      continue;
    }
    Group group{.pfs = devices_at(complex.pfs, pci), .gpus = devices_at(complex.gpus, pci)};
    if (complex.dma) {
      group.dma = pci.find(*complex.dma);
      group.drives = drives_beside(*group.pfs.front(), pci);
    }
    groups.push_back(std::move(group));
  }
  if (topology.topology_class != TopologyClass::numa) {
    std::ranges::stable_sort(groups, {}, [](const Group& group) { return group.pfs.front()->address; });
  }
  return groups;
}

// Every GPU and recent ConnectX by NUMA node, wherever it is in the tree.
Topology topology_by_node(const PciTree& pci, Devices& nics_without_node) {
  std::map<std::optional<int>, Complex> by_node;
  for (const PciDevice* gpu : pci.of_kind(DeviceKind::gpu)) {
    by_node[gpu->numa_node].gpus.push_back(gpu->address);
  }
  for (const PciDevice* nic : pci.of_kind(DeviceKind::nic)) {
    if (role_of(*nic) != PartRole::connectx_nic) {
      continue;
    }
    if (nic->numa_node || by_node.contains(std::nullopt)) {
      by_node[nic->numa_node].pfs.push_back(nic->address);
    } else {
      nics_without_node.push_back(nic);
    }
  }
  Topology topology{.topology_class = TopologyClass::numa};
  for (auto& [node, complex] : by_node) {
    complex.topology_class = TopologyClass::numa;
    complex.numa_node = node;
    topology.complexes.push_back(std::move(complex));
  }
  return topology;
}

bool has_gpu_on_root_port(const PciTree& pci) {
  return std::ranges::any_of(pci.of_kind(DeviceKind::gpu), [&](const PciDevice* gpu) {
    const PciDevice* port = pci.parent_of(*gpu);
    return port != nullptr && port->port_type == PortType::root_port;
  });
}

// rdma_topo applies the NUMA table on any CPU, if each node has both parts. Says whether the table applies.
bool lay_out_by_node(const PciTree& pci, Layout& layout) {
  Devices nics_without_node;
  const Topology topology = topology_by_node(pci, nics_without_node);
  const bool are_nodes_whole = std::ranges::all_of(topology.complexes, [](const Complex& complex) {
    return complex.numa_node && !complex.gpus.empty() && !complex.pfs.empty();
  });
  std::vector<Group> groups = groups_of(topology, pci);
  if (groups.empty() || (!are_nodes_whole && layout.plan.table != AcsTable::numa)) {
    return false;
  }
  for (const Complex& complex : topology.complexes) {
    if (complex.gpus.empty() || complex.pfs.empty()) {
      layout.errors.push_back(
          typed_error(ErrorType::topology_unexpected,
                      fmt::format("NUMA node {} has {}.", complex.numa_node.value_or(-1),
                                  complex.gpus.empty() ? "a NIC and no GPU" : "a GPU and no ConnectX NIC")));
    }
  }
  if (layout.plan.table != AcsTable::numa) {
    layout.caveats.emplace_back(
        "As rdma_topo does, this takes the machine for a NUMA platform. `topotriage analyze` does not hold "
        "it "
        "to that table.");
  }
  layout.topology_class = TopologyClass::numa;
  layout.groups = std::move(groups);
  layout.strays = std::move(nics_without_node);
  layout.plan = {.table = AcsTable::numa,
                 .requirements = requirements_of_table(AcsTable::numa, pci, topology)};
  return true;
}

// A GPU is put behind a ConnectX switch only to pair it with that chip's NIC or DMA function.
void note_unpaired_gpus(const Machine& machine, Layout& layout) {
  for (const Complex& complex : machine.topology.complexes) {
    const bool is_listed = complex.topology_class == layout.topology_class && !complex.pfs.empty();
    for (const PciDevice* gpu : devices_at(complex.gpus, machine.pci)) {
      const PciDevice* port = machine.pci.parent_of(*gpu);
      const bool lacks_partner =
          !complex.shared_switch && port != nullptr && role_of(*port) == PartRole::connectx_switch;
      if (lacks_partner && layout.topology_class == TopologyClass::dma) {
        layout.strays.push_back(gpu);
      } else if (lacks_partner) {
        layout.errors.push_back(
            typed_error(ErrorType::topology_unexpected,
                        fmt::format("GPU {} is behind a ConnectX switch that has no NIC or DMA function.",
                                    gpu->address)));
      } else if (!is_listed && !complex.dma) {
        layout.caveats.push_back(fmt::format("GPU {} is left out: no NIC is beside it.", gpu->address));
      }
    }
  }
}

// PFs of one NIC with different serials do not stop rdma_topo: it lists each under its own.
void add_topology_errors(const Machine& machine, Layout& layout) {
  for (const TopologyError& error : machine.topology.errors) {
    const bool is_about_serials =
        !error.devices.empty() && machine.pci.devices.at(error.devices.front()).kind == DeviceKind::nic;
    (is_about_serials ? layout.caveats : layout.errors).push_back(typed_error(error.type, error.message));
  }
}

void add_peer_ports(const Machine& machine, const AcsPlan& own_plan, Layout& layout) {
  for (const auto& [port, parts] : find_peer_paths(machine, own_plan)) {
    if (!std::ranges::binary_search(layout.plan.requirements, port, {}, &AcsRequirement::port)) {
      layout.peer_ports.push_back(port);
    }
  }
}

// The model drops the padding. The field is "SN", a length, and the text.
std::string serial_as_stored(const PciDevice& pf) {
  std::string serial = pf.vpd_field("SN").value_or("");
  if (serial.empty() || !pf.vpd_bytes) {
    return serial;
  }
  const std::string& bytes = *pf.vpd_bytes;
  constexpr size_t header_size = 3;
  for (size_t at = bytes.find(serial, header_size); at != std::string::npos;
       at = bytes.find(serial, at + 1)) {
    if (bytes.compare(at - header_size, 2, "SN") == 0) {
      return bytes.substr(at, static_cast<uint8_t>(bytes[at - 1]));
    }
  }
  return serial;
}

}  // namespace

std::string typed_error(ErrorType type, const std::string& message) {
  return fmt::format("{}: {}", to_string(type), message);
}

Layout lay_out(const Machine& machine) {
  const PciTree& pci = machine.pci;
  const AcsPlan own_plan = plan_acs(pci, machine.topology, machine.virtualization_given);
  Layout layout{.topology_class = machine.topology.topology_class, .plan = own_plan};
  add_topology_errors(machine, layout);
  const bool may_be_numa =
      layout.topology_class != TopologyClass::dma && pci.has_hierarchy && has_gpu_on_root_port(pci);
  if (!may_be_numa || !lay_out_by_node(pci, layout)) {
    layout.groups = groups_of(machine.topology, pci);
    note_unpaired_gpus(machine, layout);
  }
  if (layout.groups.empty() && layout.errors.empty()) {
    layout.errors.push_back(
        typed_error(ErrorType::topology_not_supported, "No GPU shares a switch or a NUMA node with a NIC."));
  }
  add_peer_ports(machine, own_plan, layout);
  return layout;
}

void add_plan_errors(const Machine& machine, Layout& layout) {
  const AcsTable table = layout.plan.table;
  if (machine.pci.has_hierarchy && !machine.pci.is_complete) {
    layout.errors.emplace_back("not checked: the input shows only some of the PCI devices.");
  }
  if (table == AcsTable::dma && machine.virtualization_given) {
    layout.errors.push_back(
        typed_error(ErrorType::usage, "--virt and --no-virt do not apply to a machine with DMA functions."));
  } else if (table == AcsTable::inline_unknown_mode) {
    layout.errors.emplace_back(
        "not checked: the input does not show the NICs' ATS, which tells the mode; pass --virt or "
        "--no-virt.");
  } else if (table == AcsTable::inline_virtualized && !layout.plan.is_mode_given) {
    layout.caveats.emplace_back("The NICs have ATS, so --virt is assumed. ATS agrees with that by itself.");
  } else if (table == AcsTable::inline_bare_metal && !layout.plan.is_mode_given) {
    layout.caveats.emplace_back(
        "The NICs have no ATS, so --no-virt is assumed. ATS agrees with that by itself.");
  } else if (table == AcsTable::none && !layout.groups.empty()) {
    layout.caveats.emplace_back(
        "NVIDIA has no table for this machine. The only rule is no ACS redirect between peers on bare "
        "metal.");
  }
}

std::map<std::string, BoardNics> boards_of(const Group& group) {
  std::map<std::string, BoardNics> boards;
  for (const PciDevice* pf : group.pfs) {
    boards[serial_as_stored(*pf)][pf->parent].push_back(pf);
  }
  return boards;
}

std::optional<int> numa_node_of(const PciDevice& device) {
  return device.sysfs_path ? device.numa_node.value_or(-1) : device.numa_node;
}

std::vector<std::string> addresses_of(const Devices& devices) {
  std::vector<std::string> addresses;
  addresses.reserve(devices.size());
  for (const PciDevice* device : devices) {
    addresses.push_back(to_string(device->address));
  }
  return addresses;
}

}  // namespace topotriage::rdma_topo
