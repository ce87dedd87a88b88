#include "analyzer/model/pci/acs_plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/model/tables/device_ids.h"

namespace topotriage {
namespace {

constexpr AcsPattern isolated_port{"xx111x1"};
constexpr AcsPattern isolated_vera_port{"xx101x1"};  // its completion redirect is fixed off
constexpr AcsPattern open_port{"xx000x0"};
constexpr AcsPattern dma_function_port{"xx110x1"};
constexpr AcsPattern dma_gpu_port{"xx101x1"};
constexpr AcsPattern dma_root_port{"xx111x0"};
constexpr AcsPattern translating_nic_port{"1x111x1"};

uint16_t bits_where(std::string_view pattern, std::string_view characters) {
  unsigned bits = 0;
  for (const char c : pattern) {
    bits = (bits << 1U) | (characters.find(c) == std::string_view::npos ? 0U : 1U);
  }
  return static_cast<uint16_t>(bits);
}

bool is_nvidia_root_port(const PciDevice& port) {
  return role_of(port) == PartRole::grace_root_port || role_of(port) == PartRole::vera_root_port;
}

bool is_covered(const Complex& complex, TopologyClass machine_class, const PciTree& pci) {
  if (complex.topology_class != machine_class) {
    return false;
  }
  if (machine_class == TopologyClass::inline_switch) {
    return role_of(pci.devices.at(*complex.shared_switch)) == PartRole::connectx_switch;
  }
  const auto is_on_nvidia_cpu = [&](Address gpu) {
    const PciDevice* port = pci.parent_of(pci.devices.at(gpu));
    return port != nullptr && port->vendor_id == pci_vendor::nvidia && port->port_type == PortType::root_port;
  };
  return machine_class == TopologyClass::dma || std::ranges::any_of(complex.gpus, is_on_nvidia_cpu);
}

// A NIC is given the ATS capability only to serve VMs. Where NICs disagree, the majority decides.
std::optional<bool> infer_virtualization(const AcsPlan& plan, const PciTree& pci, const Topology& topology) {
  size_t with_ats = 0;
  size_t without_ats = 0;
  for (const size_t position : plan.complexes) {
    for (const Address pf : topology.complexes[position].pfs) {
      if (const BoxedFact<Ats>& ats = pci.devices.at(pf).ats) {
        ++(ats->value.is_present ? with_ats : without_ats);
      }
    }
  }
  return with_ats + without_ats == 0 ? std::nullopt : std::optional(with_ats >= without_ats);
}

AcsTable pick_table(const AcsPlan& plan, const PciTree& pci, const Topology& topology,
                    std::optional<bool> given) {
  if (plan.complexes.empty()) {
    return AcsTable::none;
  }
  if (topology.topology_class != TopologyClass::inline_switch) {
    return topology.topology_class == TopologyClass::dma ? AcsTable::dma : AcsTable::numa;
  }
  const std::optional<bool> is_virtualized = given ? given : infer_virtualization(plan, pci, topology);
  if (!is_virtualized) {
    return AcsTable::inline_unknown_mode;
  }
  return *is_virtualized ? AcsTable::inline_virtualized : AcsTable::inline_bare_metal;
}

AcsPattern pattern_for(AcsTable table, PortRole role, const PciDevice& port) {
  if (table == AcsTable::inline_bare_metal) {
    return open_port;
  }
  if (table == AcsTable::inline_virtualized && role == PortRole::towards_nic) {
    return translating_nic_port;
  }
  if (table == AcsTable::dma && role == PortRole::towards_dma) {
    return dma_function_port;
  }
  if (table == AcsTable::dma && role == PortRole::towards_gpu) {
    return dma_gpu_port;
  }
  if (table == AcsTable::dma && role == PortRole::root_port) {
    return dma_root_port;
  }
  return role_of(port) == PartRole::vera_root_port ? isolated_vera_port : isolated_port;
}

// Gives each port above a complex its role.
class PortRoles {
 public:
  explicit PortRoles(const PciTree& pci) : pci_(pci) {}

  void add(const Complex& complex, size_t position) {
    if (complex.dma && (!complex.is_known_shape || complex.gpus.empty())) {
      leave_out_branch_of(*complex.dma);
      return;
    }
    for (const Address gpu : complex.gpus) {
      add_path(gpu, PortRole::towards_gpu, complex, position);
    }
    for (const Address pf : complex.pfs) {
      add_path(pf, PortRole::towards_nic, complex, position);
    }
    if (complex.dma) {
      add_path(*complex.dma, PortRole::towards_dma, complex, position);
    }
  }

  std::vector<AcsRequirement> requirements(AcsTable table) const {
    std::vector<AcsRequirement> all;
    for (const auto& [address, port] : pci_.devices) {
      const auto placed = placed_.find(address);
      AcsRequirement requirement =
          placed == placed_.end() ? AcsRequirement{address, PortRole::other, {}, {}} : placed->second;
      const bool is_in_table = requirement.role != PortRole::other || is_nvidia_root_port(port) ||
                               role_of(port) == PartRole::connectx_switch;
      if (port.faces_down() && is_in_table && !left_out_.contains(address)) {
        requirement.pattern = pattern_for(table, requirement.role, port);
        all.push_back(requirement);
      }
    }
    return all;
  }

 private:
  void add_path(Address member, PortRole role_at_shared_switch, const Complex& complex, size_t position) {
    bool is_above_shared_switch = false;
    for (const PciDevice* port : pci_.ancestors(member)) {
      PortRole role = PortRole::other;
      if (complex.shared_switch && port->parent == complex.shared_switch) {
        role = role_at_shared_switch;
        is_above_shared_switch = true;
      } else if (is_above_shared_switch && !port->parent) {
        role = PortRole::root_port;
      }
      placed_.try_emplace(port->address, AcsRequirement{port->address, role, {}, position});
    }
  }

  // In a shape that is not NVIDIA's, nothing says which port should have which value.
  void leave_out_branch_of(Address dma) {
    const std::vector<const PciDevice*> above = pci_.ancestors(dma);
    if (above.empty() || !left_out_.insert(above.back()->address).second) {
      return;
    }
    for (const PciDevice* device : pci_.descendants(above.back()->address)) {
      left_out_.insert(device->address);
    }
  }

  const PciTree& pci_;
  std::map<Address, AcsRequirement> placed_;
  std::set<Address> left_out_;
};

}  // namespace

uint16_t AcsPattern::mask() const {
  return bits_where(text, "01");
}

uint16_t AcsPattern::value() const {
  return bits_where(text, "1");
}

uint16_t AcsPattern::wrong_bits(const Acs& acs) const {
  const unsigned not_offered = acs_bit::isolation & value() & ~unsigned{acs.supported};
  return static_cast<uint16_t>((acs.control ^ value()) & mask() & ~not_offered);
}

AcsPlan plan_acs(const PciTree& pci, const Topology& topology, std::optional<bool> virtualization_given) {
  AcsPlan plan;
  PortRoles roles(pci);
  for (size_t position = 0; position < topology.complexes.size(); ++position) {
    if (is_covered(topology.complexes[position], topology.topology_class, pci)) {
      plan.complexes.push_back(position);
      roles.add(topology.complexes[position], position);
    }
  }
  plan.is_mode_given = virtualization_given.has_value();
  plan.table = pick_table(plan, pci, topology, virtualization_given);
  if (plan.table != AcsTable::none && plan.table != AcsTable::inline_unknown_mode) {
    plan.requirements = roles.requirements(plan.table);
  }
  return plan;
}

std::vector<AcsRequirement> requirements_of_table(AcsTable table, const PciTree& pci,
                                                  const Topology& topology) {
  PortRoles roles(pci);
  for (size_t position = 0; position < topology.complexes.size(); ++position) {
    roles.add(topology.complexes[position], position);
  }
  return roles.requirements(table);
}

std::string config_acs_value(const std::vector<AcsRequirement>& requirements) {
  std::string value;
  for (const AcsRequirement& requirement : requirements) {
    value += fmt::format("{}{}@{}", value.empty() ? "" : ";", requirement.pattern.text, requirement.port);
  }
  return value;
}

std::string setpci_operation(const AcsPattern& pattern) {
  return fmt::format("ECAP_ACS+0x6.w={:04x}:{:04x}", pattern.value(), pattern.mask());
}

}  // namespace topotriage
