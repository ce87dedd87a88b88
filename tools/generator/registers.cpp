#include "tools/generator/registers.h"

#include <numeric>

namespace topotriage::generator {
namespace {

constexpr size_t config_size = 4096;
constexpr uint16_t broadcom = 0x1000;

void put(std::string& bytes, size_t offset, size_t size, uint32_t value) {
  for (size_t index = 0; index < size; ++index) {
    bytes[offset + index] = static_cast<char>(value >> (8 * index));
  }
}

void put_header(std::string& config, const Device& device) {
  const uint32_t ids = device.part->device * 0x10000U + device.part->vendor;
  const bool bridge = device.is(Kind::bridge);
  put(config, 0x00, 4, device.physical_function != nullptr ? 0xffffffff : ids);  // a VF has no ids of its own
  put(config, 0x04, 4, 0x00100006);  // memory, bus master; has capabilities
  put(config, 0x08, 4, device.class_code << 8 | revision(device));
  put(config, 0x0e, 1, (bridge ? 1 : 0) | (device.multi_function ? 0x80 : 0));
  put(config, 0x34, 1, express_offset);
  if (bridge) {
    put(config, 0x18, 3, device.subordinate_bus << 16 | device.secondary_bus << 8 | device.address.bus);
  } else {
    put(config, 0x2c, 4, 0x10000 | device.part->vendor);
  }
}

// The VPD capability follows at a lower offset, as on a real ConnectX-7.
void put_express(std::string& config, const Device& device) {
  const bool link_active = device.faces_down() && device.link.width > 0;
  put(config, express_offset, 2, 0x10 | (device.has_vpd ? vpd_offset << 8 : 0));
  put(config, express_offset + 0x02, 2, 2 | static_cast<int>(device.type) << 4 | (device.slot ? 0x100 : 0));
  put(config, express_offset + 0x04, 4, 0x0001);  // payloads of 256 bytes
  put(config, express_offset + 0x08, 2, 0x2030);
  put(config, express_offset + 0x0c, 4,
      device.capable.generation | device.capable.width << 4 | (device.faces_down() ? 1 << 20 : 0));
  put(config, express_offset + 0x12, 2,
      device.link.generation | device.link.width << 4 | (link_active ? 1 << 13 : 0));
  put(config, express_offset + 0x14, 4, static_cast<uint32_t>(device.slot.value_or(0)) << 19);
  put(config, express_offset + 0x2c, 4, (2U << device.capable.generation) - 2);
  put(config, express_offset + 0x30, 2, device.capable.generation);
  if (device.has_vpd) {
    put(config, vpd_offset, 2, 0x03);
  }
}

void put_extended(std::string& config, const Device& device, ExtendedCapability capability, uint32_t next) {
  const size_t start = capability.offset;
  put(config, start, 4, static_cast<uint32_t>(capability.id) | 1U << 16 | next << 20);
  switch (capability.id) {
    case Extended::aer:
      put(config, start + 0x04, 4, device.latched_uncorrectable);
      put(config, start + 0x0c, 4, 0x00062030);  // the default severities
      put(config, start + 0x10, 4, device.latched_correctable);
      break;
    case Extended::acs:
      put(config, start + 0x04, 2, *acs_capability(device));
      put(config, start + 0x06, 2, *device.acs);
      break;
    case Extended::ats:
      put(config, start + 0x06, 2, device.ats == Ats::on ? 0x8000 : 0);
      break;
    case Extended::sriov:
      put(config, start + 0x08, 2, 0x19);  // VFs on, their memory on, ARI
      for (const size_t count : {0x0c, 0x0e, 0x10}) {
        put(config, start + count, 2, device.vfs);
      }
      put(config, start + 0x14, 2, device.first_vf_offset);
      put(config, start + 0x16, 2, 1);
      put(config, start + 0x1a, 2, find_part("cx-vf")->device);
      break;
    case Extended::serial_number:
      break;
  }
}

std::string vpd_tag(char tag, const std::string& content) {
  std::string bytes(3, tag);
  put(bytes, 1, 2, content.size());
  return bytes + content;
}

}  // namespace

std::vector<ExtendedCapability> extended_capabilities(const Device& device) {
  if (device.physical_function != nullptr) {
    return {};
  }
  // A real PEX890xx reaches its ACS capability only through a pointer that goes backwards.
  if (device.part->vendor == broadcom && device.faces_down()) {
    return {{Extended::serial_number, 0x100}, {Extended::aer, 0x1f0}, {Extended::acs, 0x170}};
  }
  std::vector<ExtendedCapability> list = {{Extended::aer, 0x100}};
  if (acs_capability(device)) {
    list.push_back({Extended::acs, 0x150});
  }
  if (device.ats != Ats::none) {
    list.push_back({Extended::ats, 0x160});
  }
  if (device.vfs > 0) {
    list.push_back({Extended::sriov, 0x180});
  }
  return list;
}

std::optional<uint16_t> acs_capability(const Device& device) {
  if (device.faces_down()) {
    return device.part->name.starts_with("vera") ? 0x57 : 0x5f;  // Vera has no completion redirect
  }
  // A ConnectX says that its functions cannot reach each other by offering no bit at all.
  if (device.is(Kind::nic) && device.multi_function) {
    return 0;
  }
  return std::nullopt;
}

int revision(const Device& device) {
  if (device.is(Kind::gpu) || device.is(Kind::nvswitch)) {
    return 0xa1;
  }
  return device.part->vendor == broadcom ? 0xb0 : 0;
}

std::string config_space(const Device& device) {
  std::string config(config_size, device.dead ? '\xff' : '\0');
  if (device.dead) {
    return config;
  }
  put_header(config, device);
  put_express(config, device);
  const std::vector<ExtendedCapability> list = extended_capabilities(device);
  for (size_t index = 0; index < list.size(); ++index) {
    put_extended(config, device, list[index], index + 1 < list.size() ? list[index + 1].offset : 0);
  }
  return config;
}

std::string vpd_product_name(const Device& device) {
  return fmt::format("NVIDIA {} adapter card  ", device.part->product);
}

std::string vpd_bytes(const Device& device) {
  std::string fields;
  for (const auto& [keyword, value] : device.vpd) {
    fields += fmt::format("{}{}{}", keyword, static_cast<char>(value.size()), value);
  }
  // The one byte of RV makes all bytes up to it sum to zero.
  std::string bytes = vpd_tag('\x82', vpd_product_name(device)) + vpd_tag('\x90', fields + "RV\x01" + '\0');
  bytes.back() = static_cast<char>(-std::accumulate(bytes.begin(), bytes.end(), 0));
  return bytes + '\x78';
}

}  // namespace topotriage::generator
