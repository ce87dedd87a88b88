#include "analyzer/model/pci/topology.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/model/pci/dma_complexes.h"

namespace topotriage {
namespace {

// GPUs and NICs that no complex holds yet.
struct Unplaced {
  std::set<Address> gpus;
  std::set<Address> nics;

  void remove_members_of(const std::vector<Complex>& complexes) {
    for (const Complex& complex : complexes) {
      for (const Address gpu : complex.gpus) {
        gpus.erase(gpu);
      }
      for (const Address pf : complex.pfs) {
        nics.erase(pf);
      }
    }
  }
};

// The upstream ports above a device, nearest first. Its own parent is none: a switch has two levels.
std::vector<Address> switches_above(Address address, const PciTree& pci) {
  std::vector<Address> switches;
  const std::vector<const PciDevice*> bridges = pci.ancestors(address);
  for (size_t level = 1; level < bridges.size(); level += 2) {
    if (bridges[level]->port_type != PortType::conventional &&
        bridges[level]->port_type != PortType::pci_bridge) {
      switches.push_back(bridges[level]->address);
    }
  }
  return switches;
}

//   root port - switch +- port - [switch - port -] NIC
//                      \- port - [switch - port -] GPU
// Each GPU goes with the nearest switch that has a NIC below it.
void add_inline_complexes(const PciTree& pci, const Unplaced& unplaced, Topology& topology) {
  std::map<Address, std::vector<Address>> nics_below;
  for (const Address nic : unplaced.nics) {
    for (const Address upstream_port : switches_above(nic, pci)) {
      nics_below[upstream_port].push_back(nic);
    }
  }
  std::map<Address, std::vector<Address>> gpus_of_switch;
  for (const Address gpu : unplaced.gpus) {
    const std::vector<Address> switches = switches_above(gpu, pci);
    const auto nearest =
        std::ranges::find_if(switches, [&](Address port) { return nics_below.contains(port); });
    if (nearest != switches.end()) {
      gpus_of_switch[*nearest].push_back(gpu);
    }
  }
  for (const auto& [upstream_port, gpus] : gpus_of_switch) {
    Complex& complex = topology.complexes.emplace_back();
    complex.topology_class = TopologyClass::inline_switch;
    complex.gpus = gpus;
    complex.pfs = nics_below.at(upstream_port);
    complex.numa_node = pci.devices.at(gpus.front()).numa_node;
    complex.shared_switch = upstream_port;
  }
}

//   root port - GPU        root port - NIC
void add_numa_complexes(const PciTree& pci, const Unplaced& unplaced, Topology& topology) {
  std::map<std::optional<int>, Complex> by_node;
  for (const Address gpu : unplaced.gpus) {
    by_node[pci.devices.at(gpu).numa_node].gpus.push_back(gpu);
  }
  for (const Address nic : unplaced.nics) {
    if (const auto entry = by_node.find(pci.devices.at(nic).numa_node); entry != by_node.end()) {
      entry->second.pfs.push_back(nic);
    }
  }
  for (auto& [node, complex] : by_node) {
    complex.topology_class = TopologyClass::numa;
    complex.numa_node = node;
    topology.complexes.push_back(std::move(complex));
  }
}

void report_mixed_serials(const Nic& nic, const PciTree& pci, Topology& topology) {
  const PciDevice* first = nullptr;
  for (const Address address : nic.pfs) {
    const PciDevice& pf = pci.devices.at(address);
    if (!pf.vpd_field("SN")) {
      continue;
    }
    if (first == nullptr) {
      first = &pf;
    } else if (pf.vpd_field("SN") != first->vpd_field("SN")) {
      topology.errors.push_back(
          {ErrorType::topology_unexpected,
           fmt::format("{} and {} are functions of one NIC, but their serials are {} and {}.", first->address,
                       address, *first->vpd_field("SN"), *pf.vpd_field("SN")),
           {address, first->address},
           {pf.vpd->evidence, first->vpd->evidence}});
      return;
    }
  }
}

void refuse_topology(TopologyClass topology_class, std::string reason, Topology& topology) {
  topology.topology_class = topology_class;
  topology.errors.push_back({ErrorType::topology_not_supported, std::move(reason), {}, {}});
}

std::string what_tree_lacks(const Unplaced& all, bool is_guest) {
  if (all.gpus.empty()) {
    return all.nics.empty() ? "the PCI tree shows no NVIDIA GPU and no RDMA NIC"
                            : "the PCI tree shows no NVIDIA GPU";
  }
  return is_guest ? "the guest's PCI tree shows no RDMA NIC" : "the PCI tree shows no RDMA NIC";
}

void add_complexes(const PciTree& pci, bool is_guest, Topology& topology) {
  Unplaced unplaced;
  for (const auto& [address, device] : pci.devices) {
    if (device.kind == DeviceKind::gpu) {
      unplaced.gpus.insert(address);
    } else if (device.is_rdma_nic()) {
      unplaced.nics.insert(address);
    }
  }
  add_dma_complexes(pci, topology);
  if (topology.complexes.empty() && (unplaced.gpus.empty() || unplaced.nics.empty())) {
    refuse_topology(TopologyClass::none, what_tree_lacks(unplaced, is_guest), topology);
    return;
  }
  unplaced.remove_members_of(topology.complexes);
  add_inline_complexes(pci, unplaced, topology);
  unplaced.remove_members_of(topology.complexes);
  add_numa_complexes(pci, unplaced, topology);
  topology.topology_class = topology.complexes.front().topology_class;
}

}  // namespace

std::string_view to_string(TopologyClass topology_class) {
  switch (topology_class) {
    case TopologyClass::dma:
      return "dma";
    case TopologyClass::inline_switch:
      return "inline";
    case TopologyClass::numa:
      return "numa";
    case TopologyClass::none:
      return "none";
    case TopologyClass::unknown:
      break;
  }
  return "unknown";
}

Topology classify_topology(const PciTree& pci, const std::vector<NicBoard>& boards, bool is_guest) {
  Topology topology;
  const bool names_a_device =
      std::ranges::any_of(pci.devices, [](const auto& entry) { return entry.second.vendor_id.has_value(); });
  if (!pci.has_hierarchy) {
    refuse_topology(TopologyClass::unknown, "the input shows no PCI tree", topology);
  } else if (!names_a_device) {
    refuse_topology(TopologyClass::unknown, "the input shows a PCI tree, but not what is in it", topology);
  } else {
    add_complexes(pci, is_guest, topology);
  }
  for (const NicBoard& board : boards) {
    for (const Nic& nic : board.nics) {
      report_mixed_serials(nic, pci, topology);
    }
  }
  std::ranges::stable_partition(topology.errors, [](const TopologyError& error) {
    return error.type == ErrorType::topology_unexpected;
  });
  return topology;
}

}  // namespace topotriage
