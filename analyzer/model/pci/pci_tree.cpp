#include "analyzer/model/pci/pci_tree.h"

#include <algorithm>

namespace topotriage {

std::string_view to_string(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::gpu:
      return "gpu";
    case DeviceKind::gpu_vf:
      return "gpu-vf";
    case DeviceKind::nvswitch:
      return "nvswitch";
    case DeviceKind::nic:
      return "nic";
    case DeviceKind::nic_vf:
      return "nic-vf";
    case DeviceKind::nic_dma:
      return "nic-dma";
    case DeviceKind::nic_switch_manager:
      return "nic-switch-manager";
    case DeviceKind::bridge:
      return "bridge";
    case DeviceKind::nvme:
      return "nvme";
    case DeviceKind::other:
      break;
  }
  return "other";
}

const PciDevice* PciTree::find(Address address) const {
  const auto found = devices.find(address);
  return found == devices.end() ? nullptr : &found->second;
}

const PciDevice* PciTree::parent_of(const PciDevice& device) const {
  return device.parent ? find(*device.parent) : nullptr;
}

std::vector<const PciDevice*> PciTree::of_kind(DeviceKind kind) const {
  std::vector<const PciDevice*> found;
  for (const auto& [address, device] : devices) {
    if (device.kind == kind) {
      found.push_back(&device);
    }
  }
  return found;
}

std::vector<const PciDevice*> PciTree::ancestors(Address address) const {
  std::vector<const PciDevice*> bridges;
  const PciDevice* device = find(address);
  if (device == nullptr) {
    return bridges;
  }
  for (const PciDevice* bridge = parent_of(*device); bridge != nullptr; bridge = parent_of(*bridge)) {
    bridges.push_back(bridge);
  }
  return bridges;
}

std::vector<const PciDevice*> PciTree::descendants(Address address) const {
  std::vector<const PciDevice*> below;
  const auto add_children = [&](const PciDevice& bridge) {
    for (const Address child : bridge.children) {
      below.push_back(find(child));
    }
  };
  if (const PciDevice* top = find(address)) {
    add_children(*top);
  }
  // The list grows while it is walked.
  size_t next = 0;
  while (next < below.size()) {
    add_children(*below[next++]);
  }
  std::ranges::sort(below, {}, &PciDevice::address);
  return below;
}

std::set<Address> PciTree::devices_that_matter() const {
  std::set<Address> addresses;
  for (const auto& [address, device] : devices) {
    const bool matters = device.kind == DeviceKind::gpu || device.kind == DeviceKind::nvswitch ||
                         device.kind == DeviceKind::nic_dma ||
                         device.kind == DeviceKind::nic_switch_manager || device.is_rdma_nic();
    const PciDevice* next = matters ? &device : nullptr;
    while (next != nullptr && addresses.insert(next->address).second) {
      next = parent_of(*next);
    }
  }
  return addresses;
}

}  // namespace topotriage
