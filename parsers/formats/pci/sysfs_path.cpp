#include "parsers/formats/pci/sysfs_path.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// "pci0000:00"
bool is_root_bus_name(std::string_view name) {
  return consume(name, "pci") && before(name, ":").size() >= 4 &&
         parse_integer<uint32_t>(before(name, ":"), 16) && after(name, ":").size() == 2 &&
         parse_integer<uint8_t>(after(name, ":"), 16);
}

std::optional<size_t> find_root_bus(std::string_view path) {
  for (size_t start = path.find("pci"); start != std::string_view::npos;
       start = path.find("pci", start + 1)) {
    if ((start == 0 || path[start - 1] == '/') && is_root_bus_name(before(path.substr(start), "/"))) {
      return start;
    }
  }
  return std::nullopt;
}

// On Hyper-V and Arm other folders come between "devices" and the root bus.
size_t start_of_devices(std::string_view above_root_bus) {
  if (const size_t sys = above_root_bus.rfind("sys/devices/"); sys != std::string_view::npos) {
    return sys + std::string_view("sys/").size();
  }
  return std::min(above_root_bus.find("devices/"), above_root_bus.size());
}

}  // namespace

std::optional<Address> parse_sysfs_address(std::string_view name) {
  const bool has_every_part =
      name.size() >= std::string_view("0000:00:00.0").size() && name[name.size() - 2] == '.';
  return has_every_part ? parse_address(name) : std::nullopt;
}

std::optional<SysfsPath> split_sysfs_path(std::string_view path) {
  const std::optional<size_t> root_bus = find_root_bus(path);
  if (!root_bus) {
    return std::nullopt;
  }
  SysfsPath parts;
  parts.root = path.substr(0, start_of_devices(path.substr(0, *root_bus)));
  parts.rest = path.substr(*root_bus);
  while (!parts.rest.empty()) {
    const std::string_view name = before(parts.rest, "/");
    if (const std::optional<Address> address = parse_sysfs_address(name)) {
      parts.chain.push_back(*address);
    } else if (is_root_bus_name(name)) {
      // Intel VMD nests a root bus below an endpoint.
      parts.chain.clear();
    } else {
      break;
    }
    const size_t end = path.size() - parts.rest.size() + name.size();
    parts.real_path = path.substr(parts.root.size(), end - parts.root.size());
    parts.rest = after(parts.rest, "/");
  }
  return parts;
}

PciFunction function_at(const SysfsPath& path) {
  PciFunction function;
  function.address = path.chain.back();
  if (path.chain.size() > 1) {
    function.parent = path.chain[path.chain.size() - 2];
  }
  function.sysfs_path =
      fmt::format("/sys/{}{}", path.real_path.starts_with("devices/") ? "" : "devices/", path.real_path);
  return function;
}

void add_unlisted_bridges(std::map<Address, PciFunction>& functions) {
  for (const auto& entry : functions) {
    const PciFunction* child = &entry.second;
    while (child->parent && child->sysfs_path && !functions.contains(*child->parent)) {
      const std::string_view own_path = *child->sysfs_path;
      const std::optional<SysfsPath> above = split_sysfs_path(own_path.substr(0, own_path.rfind('/')));
      if (!above || above->chain.empty() || above->chain.back() != child->parent) {
        break;
      }
      PciFunction bridge = function_at(*above);
      bridge.evidence = child->evidence;
      child = &functions.emplace(*child->parent, std::move(bridge)).first->second;
    }
  }
}

bool read_modalias(std::string_view modalias, PciFunction& function) {
  bool is_sound = true;
  const auto field = [&](std::string_view name, size_t digits) {
    const bool is_there = consume(modalias, name) && modalias.size() >= digits;
    const auto value = is_there ? parse_integer<uint16_t>(modalias.substr(0, digits), 16) : std::nullopt;
    modalias.remove_prefix(is_there ? digits : 0);
    is_sound = is_sound && value;
    return value.value_or(0);
  };
  const uint16_t vendor = field("pci:v", 8);
  const uint16_t device = field("d", 8);
  const uint16_t subsystem_vendor = field("sv", 8);
  const uint16_t subsystem = field("sd", 8);
  const uint32_t base_class = field("bc", 2);
  const uint32_t subclass = field("sc", 2);
  const uint32_t interface = field("i", 2);
  if (is_sound) {
    function.vendor_id = vendor;
    function.device_id = device;
    function.subsystem_vendor_id = subsystem_vendor;
    function.subsystem_id = subsystem;
    function.class_code = (base_class << 16U) | (subclass << 8U) | interface;
  }
  return is_sound;
}

}  // namespace topotriage
