#include "analyzer/model/platform/logged_devices.h"

#include <algorithm>
#include <set>

namespace topotriage {
namespace {

const LoggedDevice* logged_device_at(const Machine& machine, Address address) {
  const auto found = machine.timeline.devices.find(address);
  return found == machine.timeline.devices.end() ? nullptr : &found->second;
}

DeviceRole role_in_listing(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::gpu:
    case DeviceKind::gpu_vf:
      return DeviceRole::gpu;
    case DeviceKind::nic:
    case DeviceKind::nic_vf:
    case DeviceKind::nic_dma:
    case DeviceKind::nic_switch_manager:
      return DeviceRole::nic;
    case DeviceKind::nvswitch:
      return DeviceRole::nvswitch;
    case DeviceKind::bridge:
      return DeviceRole::bridge;
    default:
      return DeviceRole::other;
  }
}

DeviceRole role_in_log(const LoggedDevice& device) {
  const bool is_nvidia = device.vendor_id == 0x10de;
  const uint32_t class_and_subclass = device.class_code.value_or(0) >> 8;
  if (class_and_subclass == 0x0604 || device.buses || device.driver == "pcieport") {
    return DeviceRole::bridge;
  }
  if ((is_nvidia && class_and_subclass == 0x0680) || device.driver == "nvidia-nvswitch") {
    return DeviceRole::nvswitch;
  }
  if (is_nvidia || device.driver == "nvidia") {
    return DeviceRole::gpu;
  }
  if (device.vendor_id == 0x15b3 || device.driver == "mlx5_core" || device.driver == "efa") {
    return DeviceRole::nic;
  }
  return device.vendor_id ? DeviceRole::other : DeviceRole::unknown;
}

DeviceRole role_of_function(const Machine& machine, Address address) {
  if (machine.gpus.at_address(address) != nullptr) {
    return DeviceRole::gpu;
  }
  const PciDevice* listed = machine.pci.find(address);
  if (listed != nullptr && !(listed->kind == DeviceKind::other && listed->vendor_id == 0xffff)) {
    return role_in_listing(listed->kind);
  }
  const LoggedDevice* logged = logged_device_at(machine, address);
  return logged == nullptr ? DeviceRole::unknown : role_in_log(*logged);
}

std::set<Address> known_addresses(const Machine& machine) {
  std::set<Address> addresses;
  for (const auto& [address, device] : machine.pci.devices) {
    addresses.insert(address);
  }
  for (const auto& [address, device] : machine.timeline.devices) {
    addresses.insert(address);
  }
  return addresses;
}

}  // namespace

std::string_view to_string(DeviceRole role) {
  switch (role) {
    case DeviceRole::gpu:
      return "GPU";
    case DeviceRole::nic:
      return "NIC";
    case DeviceRole::nvswitch:
      return "NVSwitch";
    case DeviceRole::bridge:
      return "port";
    default:
      return "device";
  }
}

DeviceRole role_of_device(const Machine& machine, Address address) {
  const DeviceRole role = role_of_function(machine, address);
  const bool is_part_of_gpu = address.function != 0 && role != DeviceRole::bridge &&
                              role_of_function(machine, address.function_zero()) == DeviceRole::gpu;
  return is_part_of_gpu ? DeviceRole::gpu : role;
}

std::optional<bool> has_device_in_role(const Machine& machine, DeviceRole role) {
  if (role == DeviceRole::gpu && (!machine.gpus.all.empty() || machine.timeline.driver_load)) {
    return true;
  }
  const auto has_role = [&](Address address) { return role_of_function(machine, address) == role; };
  if (std::ranges::any_of(known_addresses(machine), has_role)) {
    return true;
  }
  return machine.pci.is_complete ? std::optional(false) : std::nullopt;
}

std::optional<bool> is_below_port(const Machine& machine, Address device, Address port) {
  if (device.domain != port.domain || device.bus <= port.bus) {
    return false;
  }
  if (machine.pci.has_hierarchy && machine.pci.find(device) != nullptr) {
    return std::ranges::count(machine.pci.ancestors(device), port, &PciDevice::address) > 0;
  }
  const LoggedDevice* bridge = logged_device_at(machine, port);
  if (bridge != nullptr && bridge->buses) {
    return device.bus >= bridge->buses->first && device.bus <= bridge->buses->last;
  }
  const LoggedDevice* logged = logged_device_at(machine, device);
  if (logged != nullptr && logged->port == port) {
    return true;
  }
  const DeviceRole role = role_of_function(machine, port);
  return role == DeviceRole::bridge || role == DeviceRole::unknown ? std::nullopt : std::optional(false);
}

std::vector<Address> cards_below_port(const Machine& machine, Address port) {
  std::set<Address> cards;
  const auto add_if_below = [&](Address address) {
    if (is_below_port(machine, address, port) == true && carries_gpu_work(role_of_device(machine, address))) {
      cards.insert(address.function_zero());
    }
  };
  for (const PciDevice* device : machine.pci.descendants(port)) {
    add_if_below(device->address);
  }
  for (const auto& [address, device] : machine.timeline.devices) {
    add_if_below(address);
  }
  return {cards.begin(), cards.end()};
}

bool is_off_gpu_paths(const Machine& machine, Address address) {
  const DeviceRole role = role_of_device(machine, address);
  if (role != DeviceRole::bridge) {
    // An id in an error line alone says too little: the paste was sent because that device matters.
    const LoggedDevice* logged = logged_device_at(machine, address);
    return role == DeviceRole::other && (machine.pci.find(address) != nullptr || logged->class_code);
  }
  // An empty port may have lost a GPU, so only a port with something else below it is cleared.
  const bool holds_something = machine.pci.has_hierarchy && !machine.pci.descendants(address).empty();
  return holds_something && cards_below_port(machine, address).empty();
}

}  // namespace topotriage
