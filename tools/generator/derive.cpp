// What the hardware and the kernel would work out for themselves.
#include <algorithm>

#include <boost/algorithm/string/replace.hpp>

#include "tools/generator/outline.h"
#include "tools/generator/registers.h"
#include "tools/generator/server.h"

namespace topotriage::generator {
namespace {

// FNV-1a with a final mix. Unlike std::hash it is the same everywhere, so fixtures stay fresh.
uint64_t stable_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) {
    hash = (hash ^ byte) * 0x100000001b3;
  }
  hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

// Values are padded with spaces, as on real cards.
void fill_vpd(Device& device, const std::string& v3) {
  const std::string model = fmt::format("C{:04X}", device.part->device);
  // Only two of the four functions of the chip that manages NVSwitches say so.
  const bool marked = device.manages_nvswitches && device.address.function < 2;
  device.vpd = {
      {"PN", fmt::format("900-{}-SYN  ", model)},
      {"SN", device.serial + "   "},
      {"V3", v3},
      {"VA",
       fmt::format("MLX:MN=MLNX:CSKU=V2:UUID=V3:PCI=V0:{}MODL={}  ", marked ? "SMDL=SW_MNG:" : "", model)},
      {"VU", fmt::format("{}MLNXS0D0F{} ", device.serial, device.address.function)},
  };
  for (const auto& [keyword, value] : device.vpd_changes) {
    const auto field = std::ranges::find(device.vpd, keyword, &Fields::value_type::first);
    if (field == device.vpd.end()) {
      device.vpd.emplace_back(keyword, value);
    } else {
      field->second = value;
    }
  }
  std::erase_if(device.vpd, [](const auto& field) { return field.second == "none"; });
}

void give_identity(Device& device, const std::string& host) {
  const std::string chip = device.chip.empty() ? to_string(device.address.function_zero()) : device.chip;
  const uint64_t board = stable_hash(host + " board " + (device.board.empty() ? chip : device.board));
  const std::string uuid = uuid_of(host + " chip " + chip);
  if (device.is(Kind::gpu)) {
    device.serial = fmt::format("165{:010}", board % 10'000'000'000);
    device.uuid = "GPU-" + uuid;
  } else if (device.has_vpd) {
    device.serial = fmt::format("MT25{:08X}", board & 0xffffffff);
    fill_vpd(device, boost::replace_all_copy(uuid, "-", ""));
  }
}

void fill_placeholders(Server& server, const Device& device) {
  const std::string address = to_string(device.address);
  const Fields values = {{"address", address},
                         {"pci", address.substr(0, address.size() - 2)},
                         {"serial", device.serial},
                         {"uuid", device.uuid}};
  for (auto& [time, message] : server.log) {
    for (const auto& [key, value] : values) {
      boost::replace_all(message, fmt::format("{{{}.{}}}", device.name, key), value);
    }
  }
}

// Whatever is below a dead or removed bridge shares its fate.
void spread_failures(Server& server) {
  for (Device& device : server.devices) {
    if (device.parent != nullptr) {
      device.dead |= device.parent->dead;
      device.removed |= device.parent->removed;
    }
    device.lost |= device.dead;
    std::erase_if(device.children, [](const Device* child) { return child->removed; });
  }
  server.devices.remove_if([](const Device& device) { return device.removed; });
}

void mark_multi_function(Server& server) {
  std::map<Address, int> functions;
  for (const Device& device : server.devices) {
    ++functions[device.address.function_zero()];
  }
  for (Device& device : server.devices) {
    device.multi_function = functions[device.address.function_zero()] > 1;
  }
}

// Both ends train to the lowest of what they can do and of what was planted.
void train_link(Device& port) {
  std::vector<Device*> ends = port.children;
  ends.push_back(&port);
  Link link = port.capable;
  for (const Device* end : ends) {
    link.generation = std::min({link.generation, end->capable.generation, end->limit.generation});
    link.width = std::min({link.width, end->capable.width, end->limit.width});
  }
  if (std::ranges::all_of(port.children, &Device::dead)) {
    link = {1, 0};
  }
  for (Device* end : ends) {
    end->link = link;
  }
}

// VFs take the routing ids that follow the PFs on their bus.
void add_vfs(Server& server, Device& pf) {
  require(pf.parent != nullptr, "a NIC with VFs needs a port above it");
  const auto routing_id = [](const Device* device) {
    return device->address.device * 8 + device->address.function;
  };
  const int first = routing_id(pf.parent->children.back()) + 1;
  require(first + pf.vfs <= 256, fmt::format("the VFs of {} do not fit on its bus", pf.address));
  pf.first_vf_offset = first - routing_id(&pf);
  for (int id = first; id < first + pf.vfs; ++id) {
    const Address address = {pf.address.domain, pf.address.bus, static_cast<uint8_t>(id / 8),
                             static_cast<uint8_t>(id % 8)};
    pf.parent->children.push_back(&server.devices.emplace_back(Device{
        .part = find_part("cx-vf"),
        .address = address,
        .class_code = pf.class_code,
        .numa_node = pf.numa_node,
        .path = fmt::format("{}/{}", pf.parent->path, address),
        .parent = pf.parent,
        .physical_function = &pf,
        .capable = pf.capable,
        .dead = pf.dead,
    }));
  }
}

// The kernel's pci_acs_enabled: a bit that is not implemented counts as set.
bool isolates(const Device& device) {
  if (const auto capability = acs_capability(device)) {
    return (*capability & kernel_acs & ~*device.acs) == 0;
  }
  return !device.multi_function;
}

// The kernel's pci_device_group: a device joins its parent unless every bridge above it isolates.
void assign_iommu_groups(Server& server) {
  std::map<const Device*, int> groups;
  std::map<Address, int> groups_of_shared_devices;
  int next = 0;
  for (Device& device : server.devices) {
    bool isolated = true;
    for (const Device* bridge = device.parent; bridge != nullptr; bridge = bridge->parent) {
      isolated = isolated && isolates(*bridge);
    }
    int group = isolated ? next : groups.at(device.parent);
    if (isolated && device.multi_function && !isolates(device)) {
      group = groups_of_shared_devices.emplace(device.address.function_zero(), next).first->second;
    }
    next = std::max(next, group + 1);
    groups[&device] = group;
    device.iommu_group = device.iommu_group.value_or(group);
  }
}

}  // namespace

std::string uuid_of(std::string_view name) {
  const uint64_t high = stable_hash(name);
  const uint64_t low = stable_hash(std::to_string(high));
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xffff, high & 0xffff,
                     low >> 48, low & 0xffffffffffff);
}

void derive(Server& server) {
  if (server.seed != 0) {
    server.host += fmt::format("-{:04}", server.seed);
  }
  for (Device& device : server.devices) {
    give_identity(device, server.host);
    fill_placeholders(server, device);
  }
  mark_multi_function(server);
  spread_failures(server);
  for (Device& device : server.devices) {
    device.acs = device.acs.value_or(server.iommu ? kernel_acs : 0) & acs_capability(device).value_or(0);
    if (device.faces_down()) {
      train_link(device);
    } else if (device.parent == nullptr || !device.parent->faces_down()) {
      device.link = {std::min(device.capable.generation, device.limit.generation),
                     std::min(device.capable.width, device.limit.width)};
    }
    if (device.vfs > 0) {
      add_vfs(server, device);
    }
  }
  if (server.iommu) {
    assign_iommu_groups(server);
  }
}

}  // namespace topotriage::generator
