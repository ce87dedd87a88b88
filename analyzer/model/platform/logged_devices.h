#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/model/gpu/gpus.h"
#include "analyzer/model/logs/timeline.h"
#include "analyzer/model/pci/pci_tree.h"

// What a device in a log line is, and where it sits: from the PCI tree if there is one, else from the logs.
namespace topotriage {

// A Machine converts to this.
struct DeviceSources {
  const PciTree& pci;
  const Timeline& timeline;
  const Gpus& gpus;
};

enum class DeviceRole { gpu, nic, nvswitch, bridge, other, unknown };

// "GPU", "NIC", "NVSwitch", "port"; else "device".
std::string_view to_string(DeviceRole role);

// A GPU's audio or USB function counts as the GPU.
DeviceRole role_of_device(const DeviceSources& sources, Address address);

constexpr bool carries_gpu_work(DeviceRole role) {
  return role == DeviceRole::gpu || role == DeviceRole::nic || role == DeviceRole::nvswitch;
}

// Whether the machine has such a device; nothing if the input cannot tell.
std::optional<bool> has_device_in_role(const DeviceSources& sources, DeviceRole role);

// Whether `device` is somewhere below `port`; nothing if the input cannot tell.
std::optional<bool> is_below_port(const DeviceSources& sources, Address device, Address port);

// Function 0 of each GPU, NIC and NVSwitch known to be below a port.
std::vector<Address> cards_below_port(const DeviceSources& sources, Address port);

// Whether it is known that no GPU, NIC or NVSwitch is at or below this address.
bool is_off_gpu_paths(const DeviceSources& sources, Address address);

}  // namespace topotriage
