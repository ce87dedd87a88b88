#include "analyzer/model/pci/data_links.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analyzer/model/tables/device_ids.h"

namespace topotriage {
namespace {

// The functions of a device share one link, and the first speaks for all.
const PciDevice& lower_end_of_link(const PciDevice& function, const PciTree& pci) {
  const PciDevice* first = pci.find(function.address.function_zero());
  const bool is_same_part = first != nullptr && first->kind == function.kind;
  return is_same_part ? *first : function;
}

LinkMode best_of_both_ends(const DataLink& link) {
  constexpr int wired_lanes = 8;
  if (link.port == nullptr || !link.port->link_limit || !link.device->link_limit) {
    return {};
  }
  const LinkMode upper = link.port->link_limit->value;
  const LinkMode lower = link.device->link_limit->value;
  const int width = std::min(upper.width, lower.width);
  return {std::min(upper.generation, lower.generation),
          role_of(*link.device) == PartRole::gpu_card_x8 ? std::min(width, wired_lanes) : width};
}

// A PCIe card in a slot of an NVIDIA CPU has no NVLink-C2C, and needs all of its PCIe link.
bool is_pcie_gpu_card(const PciDevice* gpu) {
  const PartRole role = role_of(*gpu);
  return role == PartRole::gpu_card || role == PartRole::gpu_card_x8 ||
         (role != PartRole::gpu_module && !gpu->has_class(pci_class::controller_3d));
}

// For a model that no table knows, the one lane that such a link has tells.
bool is_side_link_of_c2c(const DataLink& link) {
  return role_of(*link.device) == PartRole::gpu_module || !link.state || link.state->value.width == 1;
}

void complete_link(DataLink& link, const PciTree& pci, bool is_guest) {
  const PciDevice* parent = pci.parent_of(*link.device);
  link.port = parent != nullptr && parent->faces_down() ? parent : nullptr;
  for (const PciDevice* end : {link.device, is_guest ? nullptr : link.port}) {
    if (!link.state && end != nullptr && end->link && end->link->value.width > 0) {
      link.state = end->link;
    }
  }
  link.best = best_of_both_ends(link);

  const std::vector<const PciDevice*> above = pci.ancestors(link.device->address);
  const bool is_beside_c2c = !above.empty() && above.back()->vendor_id == pci_vendor::nvidia &&
                             link.serves_only_gpus() && std::ranges::none_of(link.served, is_pcie_gpu_card);
  link.should_reach_best_width =
      !is_guest && !(is_beside_c2c && above.size() == 1 && is_side_link_of_c2c(link));
  link.should_reach_best_speed = !is_guest && !is_beside_c2c;
}

}  // namespace

bool DataLink::serves_only_gpus() const {
  return std::ranges::all_of(served, [](const PciDevice* part) { return part->kind == DeviceKind::gpu; });
}

std::vector<const PciDevice*> DataLink::ends() const {
  std::vector<const PciDevice*> functions = {device};
  for (const PciDevice* part : served) {
    if (part != device && part->address.function_zero() == device->address) {
      functions.push_back(part);
    }
  }
  if (port != nullptr) {
    functions.push_back(port);
  }
  return functions;
}

std::vector<SiblingLinks> find_data_links(const PciTree& pci, bool is_guest) {
  std::map<Address, DataLink> links;
  const auto add_hop = [&](const PciDevice& lower_end, const PciDevice& served) {
    DataLink& link = links[lower_end.address];
    link.device = &lower_end;
    link.served.push_back(&served);
  };
  for (const auto& [address, device] : pci.devices) {
    if ((device.kind != DeviceKind::gpu && device.kind != DeviceKind::nic) || device.is_vf) {
      continue;
    }
    if (device.port_type != PortType::integrated && device.port_type != PortType::conventional) {
      add_hop(lower_end_of_link(device, pci), device);
    }
    for (const PciDevice* bridge : pci.ancestors(address)) {
      if (bridge->port_type == PortType::upstream_port) {
        add_hop(*bridge, device);
      }
    }
  }

  using Role = std::tuple<std::optional<uint16_t>, std::optional<uint16_t>, std::string, bool, bool, bool>;
  std::map<Role, SiblingLinks> by_role;
  for (auto& [address, link] : links) {
    complete_link(link, pci, is_guest);
    if (std::ranges::any_of(link.ends(), &PciDevice::is_dead)) {
      continue;
    }
    const PciDevice& device = *link.device;
    const bool is_switch = device.kind == DeviceKind::bridge;
    const bool serves_gpu = std::ranges::count(link.served, DeviceKind::gpu, &PciDevice::kind) > 0;
    const bool is_uplink = is_switch && link.port != nullptr && link.port->port_type == PortType::root_port;
    by_role[{device.vendor_id, device.device_id, device.model, serves_gpu, link.serves_only_gpus(),
             is_uplink}]
        .push_back(std::move(link));
  }
  std::vector<SiblingLinks> groups;
  groups.reserve(by_role.size());
  for (auto& [role, siblings] : by_role) {
    groups.push_back(std::move(siblings));
  }
  return groups;
}

}  // namespace topotriage
