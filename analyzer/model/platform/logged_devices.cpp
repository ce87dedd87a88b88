#include "analyzer/model/platform/logged_devices.h"

#include <algorithm>
#include <set>

namespace topotriage {
namespace {

const LoggedDevice* logged_device_at(const DeviceSources& sources, Address address) {
  const auto found = sources.timeline.devices.find(address);
  return found == sources.timeline.devices.end() ? nullptr : &found->second;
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

DeviceRole role_of_function(const DeviceSources& sources, Address address) {
  if (sources.gpus.at_address(address) != nullptr) {
    return DeviceRole::gpu;
  }
  const PciDevice* listed = sources.pci.find(address);
  if (listed != nullptr && !(listed->kind == DeviceKind::other && listed->vendor_id == 0xffff)) {
    return role_in_listing(listed->kind);
  }
  const LoggedDevice* logged = logged_device_at(sources, address);
  return logged == nullptr ? DeviceRole::unknown : role_in_log(*logged);
}

std::set<Address> known_addresses(const DeviceSources& sources) {
  std::set<Address> addresses;
  for (const auto& [address, device] : sources.pci.devices) {
    addresses.insert(address);
  }
  for (const auto& [address, device] : sources.timeline.devices) {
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

DeviceRole role_of_device(const DeviceSources& sources, Address address) {
  const DeviceRole role = role_of_function(sources, address);
  const bool is_part_of_gpu = address.function != 0 && role != DeviceRole::bridge &&
                              role_of_function(sources, address.function_zero()) == DeviceRole::gpu;
  return is_part_of_gpu ? DeviceRole::gpu : role;
}

std::optional<bool> has_device_in_role(const DeviceSources& sources, DeviceRole role) {
  if (role == DeviceRole::gpu && (!sources.gpus.all.empty() || sources.timeline.driver_load)) {
    return true;
  }
  const auto has_role = [&](Address address) { return role_of_function(sources, address) == role; };
  if (std::ranges::any_of(known_addresses(sources), has_role)) {
    return true;
  }
  return sources.pci.is_complete ? std::optional(false) : std::nullopt;
}

std::optional<bool> is_below_port(const DeviceSources& sources, Address device, Address port) {
  if (device.domain != port.domain || device.bus <= port.bus) {
    return false;
  }
  if (sources.pci.has_hierarchy && sources.pci.find(device) != nullptr) {
    return std::ranges::count(sources.pci.ancestors(device), port, &PciDevice::address) > 0;
  }
  const LoggedDevice* bridge = logged_device_at(sources, port);
  if (bridge != nullptr && bridge->buses) {
    return device.bus >= bridge->buses->first && device.bus <= bridge->buses->last;
  }
  const LoggedDevice* logged = logged_device_at(sources, device);
  if (logged != nullptr && logged->port == port) {
    return true;
  }
  const DeviceRole role = role_of_function(sources, port);
  return role == DeviceRole::bridge || role == DeviceRole::unknown ? std::nullopt : std::optional(false);
}

std::vector<Address> cards_below_port(const DeviceSources& sources, Address port) {
  std::set<Address> cards;
  const auto add_if_below = [&](Address address) {
    if (is_below_port(sources, address, port) == true && carries_gpu_work(role_of_device(sources, address))) {
      cards.insert(address.function_zero());
    }
  };
  for (const PciDevice* device : sources.pci.descendants(port)) {
    add_if_below(device->address);
  }
  const LoggedDevice* bridge = logged_device_at(sources, port);
  if (bridge != nullptr && bridge->buses) {
    const LoggedDevices& logged = sources.timeline.devices;
    const auto end = logged.upper_bound({port.domain, bridge->buses->last, UINT8_MAX, UINT8_MAX});
    for (auto next = logged.lower_bound({port.domain, std::min(bridge->buses->first, bridge->buses->last)});
         next != end; ++next) {
      add_if_below(next->first);
    }
  }
  for (auto [next, end] = sources.timeline.devices_by_port.equal_range(port); next != end; ++next) {
    add_if_below(next->second);
  }
  return {cards.begin(), cards.end()};
}

bool is_off_gpu_paths(const DeviceSources& sources, Address address) {
  const DeviceRole role = role_of_device(sources, address);
  if (role != DeviceRole::bridge) {
    // An id in an error line alone says too little: the paste was sent because that device matters.
    const LoggedDevice* logged = logged_device_at(sources, address);
    return role == DeviceRole::other && (sources.pci.find(address) != nullptr || logged->class_code);
  }
  // An empty port may have lost a GPU, so only a port with something else below it is cleared.
  const bool holds_something = sources.pci.has_hierarchy && !sources.pci.descendants(address).empty();
  return holds_something && cards_below_port(sources, address).empty();
}

}  // namespace topotriage
