// Says what each PCI function is.
#include <algorithm>

#include "analyzer/model/pci/pci_steps.h"
#include "analyzer/model/tables/device_ids.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

void mark_vfs_of(const PciDevice& pf, PciTree& pci) {
  const SriovLayout& layout = *pf.sriov;
  const unsigned own_id = (pf.address.bus << 8U) | (pf.address.device << 3U) | pf.address.function;
  for (unsigned number = 0; number < layout.count && layout.offset > 0; ++number) {
    const unsigned id = own_id + layout.offset + (number * layout.stride);
    const auto vf =
        pci.devices.find({pf.address.domain, static_cast<uint8_t>(id >> 8U),
                          static_cast<uint8_t>((id >> 3U) & 0x1fU), static_cast<uint8_t>(id & 7U)});
    if (id > 0xffff || vf == pci.devices.end() ||
        vf->second.physical_function.value_or(pf.address) != pf.address) {
      return;
    }
    vf->second.physical_function = pf.address;
    if (!vf->second.vendor_id) {
      vf->second.vendor_id = pf.vendor_id;
      vf->second.device_id = layout.device_id;
    }
    if (layout.stride == 0) {
      return;
    }
  }
}

// For listings that show neither SR-IOV nor physfn links: VFs follow their PF on its bus.
std::optional<Address> likely_pf_of(const PciDevice& device, const PciTree& pci) {
  const PciDevice* first = pci.find({device.address.domain, device.address.bus, 0, 0});
  if (first == nullptr || first == &device || first->is_vf || first->vendor_id != device.vendor_id) {
    return std::nullopt;
  }
  if (device.is_vf) {
    return first->address;
  }
  // A GPU's VFs have its own ids, and start at function 4.
  const auto is_like_first = [&](const PciDevice* other) {
    return other != nullptr && (!other->class_code || other->has_base_class(pci_base_class::display)) &&
           other->device_id == first->device_id && other->listed_name == first->listed_name;
  };
  const bool is_gpu_vf = device.vendor_id == pci_vendor::nvidia && is_like_first(&device) &&
                         is_like_first(pci.find({device.address.domain, device.address.bus, 0, 4}));
  return is_gpu_vf ? std::optional(first->address) : std::nullopt;
}

DeviceKind kind_of_nvidia(const PciDevice& device) {
  if (device.has_class(pci_class::other_bridge) || role_of(device) == PartRole::nvswitch) {
    return DeviceKind::nvswitch;
  }
  // lspci -tv prints no class. A GPU's audio and USB functions are never function 0.
  const bool is_gpu = device.class_code ? device.has_base_class(pci_base_class::display)
                                        : device.address.function == 0 || device.is_vf;
  if (!is_gpu) {
    return DeviceKind::other;
  }
  // A guest's only GPU may be a VF.
  return device.physical_function ? DeviceKind::gpu_vf : DeviceKind::gpu;
}

DeviceKind kind_of(const PciDevice& device) {
  if (device.has_class(pci_class::pci_bridge) || !device.children.empty()) {
    return DeviceKind::bridge;
  }
  if (device.vendor_id == pci_vendor::nvidia) {
    return kind_of_nvidia(device);
  }
  const PartRole role = role_of(device);
  if (role == PartRole::nic_dma) {
    return DeviceKind::nic_dma;
  }
  const bool is_nic =
      role == PartRole::nic || role == PartRole::connectx_nic || role == PartRole::nic_vf ||
      (device.vendor_id == pci_vendor::mellanox && device.has_base_class(pci_base_class::network)) ||
      !device.rdma_names.empty();
  if (is_nic) {
    return device.is_vf ? DeviceKind::nic_vf : DeviceKind::nic;
  }
  return device.has_class(pci_class::nvme) ? DeviceKind::nvme : DeviceKind::other;
}

// pci.ids writes a GPU as "GA102GL [RTX A6000]": the chip, then the product.
std::string model_of(const PciDevice& device) {
  if (const std::string_view model = known_part(device).model; !model.empty()) {
    return std::string(model);
  }
  const std::string name = device.listed_name.value_or("");
  const bool names_product =
      device.vendor_id == pci_vendor::nvidia || device.vendor_id == pci_vendor::mellanox;
  return names_product && name.ends_with(']') ? std::string(before(after(name, "["), "]")) : name;
}

bool is_marked_switch_manager(const PciDevice& nic) {
  return nic.vpd && std::ranges::any_of(nic.vpd->value.fields,
                                        [](const auto& field) { return contains(field.second, "SW_MNG"); });
}

// On HGX B100 to B300 a ConnectX-7 manages the NVSwitches. Not all of its functions carry the VPD marker, and
// with no VPD at all only its four InfiniBand functions give it away.
void find_switch_managers(PciTree& pci) {
  const bool is_blackwell_hgx = std::ranges::any_of(pci.of_kind(DeviceKind::gpu), [](const PciDevice* gpu) {
    return role_of(*gpu) == PartRole::gpu_module && gpu->model.starts_with('B');
  });
  std::set<Address> managers;
  for (const PciDevice* nic : pci.of_kind(DeviceKind::nic)) {
    const bool is_fourth_function =
        nic->model == "ConnectX-7" && nic->has_class(pci_class::infiniband) && nic->address.function == 3;
    if (is_marked_switch_manager(*nic) || (is_blackwell_hgx && !nic->vpd && is_fourth_function)) {
      managers.insert(nic->address.function_zero());
    }
  }
  for (auto& [address, device] : pci.devices) {
    if (device.kind == DeviceKind::nic && managers.contains(address.function_zero())) {
      device.kind = DeviceKind::nic_switch_manager;
    }
  }
}

std::optional<bool> tree_looks_virtual(const PciTree& pci) {
  constexpr uint16_t qemu = 0x1b36;
  constexpr uint16_t virtio = 0x1af4;
  constexpr uint16_t hyper_v = 0x1414;
  bool has_bridge = false;
  bool has_real_bridge = false;
  bool has_guest_device = false;
  for (const auto& [address, device] : pci.devices) {
    const uint16_t vendor = device.vendor_id.value_or(0);
    if (vendor == qemu || role_of(device) == PartRole::emulated) {
      return true;
    }
    has_bridge = has_bridge || device.kind == DeviceKind::bridge;
    has_real_bridge = has_real_bridge || (device.kind == DeviceKind::bridge && device.vendor_id);
    has_guest_device =
        has_guest_device || vendor == virtio || vendor == hyper_v || device.kind == DeviceKind::nic_vf;
  }
  // A DPU shows virtio devices to a real host too, but there they are below a port.
  if (has_bridge) {
    return pci.is_complete && has_real_bridge ? std::optional(false) : std::nullopt;
  }
  const bool has_gpu = !pci.of_kind(DeviceKind::gpu).empty();
  return (pci.is_complete || pci.has_hierarchy) && (has_guest_device || has_gpu) ? std::optional(true)
                                                                                 : std::nullopt;
}

}  // namespace

void find_virtual_functions(PciTree& pci) {
  for (const auto& [address, device] : pci.devices) {
    if (device.sriov && !device.is_vf) {
      mark_vfs_of(device, pci);
    }
  }
  for (auto& [address, device] : pci.devices) {
    device.is_vf = device.is_vf || role_of(device) == PartRole::nic_vf ||
                   contains(device.listed_name.value_or(""), "Virtual Function");
    if (!device.physical_function) {
      device.physical_function = likely_pf_of(device, pci);
    }
    device.is_vf = device.is_vf || device.physical_function;
  }
}

void identify_pci_devices(PciTree& pci) {
  for (auto& [address, device] : pci.devices) {
    if (const auto names = device.child_names.find("infiniband"); names != device.child_names.end()) {
      device.rdma_names.assign(names->second.begin(), names->second.end());
    }
    device.kind = kind_of(device);
    device.model = model_of(device);
    if (device.is_dead()) {
      device.link.reset();
      device.link_limit.reset();
    }
  }
  find_switch_managers(pci);
  pci.looks_virtual = tree_looks_virtual(pci);
}

}  // namespace topotriage
