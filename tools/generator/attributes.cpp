// The attributes of a device, which tree lines and `set` lines share.
#include <algorithm>
#include <climits>
#include <span>

#include "parsers/facts/text.h"
#include "tools/generator/outline.h"
#include "tools/generator/registers.h"
#include "tools/generator/server.h"

namespace topotriage::generator {
namespace {

int generation_of(std::string_view speed) {
  const auto* found = std::find(link_speeds.begin() + 1, link_speeds.end(), speed);
  require(found != link_speeds.end(), "expected a speed of 2.5, 5, 8, 16, 32 or 64");
  return static_cast<int>(found - link_speeds.begin());
}

uint32_t aer_mask(std::span<const NamedBit> bits, std::string_view name) {
  const auto found = std::ranges::find(bits, name, &NamedBit::name);
  return found == bits.end() ? 0 : 1U << found->bit;
}

void require_aer_name(std::string_view name) {
  require((aer_mask(correctable_bits, name) | aer_mask(uncorrectable_bits, name)) != 0, "no such AER bit");
}

// Each of the three setters says whether the key was one of its own.
bool set_link_attribute(Device& device, std::string_view key, std::string_view value) {
  if (key == "width") {
    device.limit.width = number_in(value, 1, 16);
  } else if (key == "speed") {
    device.limit.generation = generation_of(value);
  } else if (key == "max-width") {
    device.capable.width = number_in(value, 1, 16);
  } else if (key == "max-speed") {
    device.capable.generation = generation_of(value);
  } else if (key == "aer") {
    for (const std::string_view count : split(value, ',')) {
      require_aer_name(before(count, ":"));
      device.aer_counts[std::string(before(count, ":"))] = number_in(after(count, ":"), 0, INT_MAX / 16);
    }
  } else if (key == "latched") {
    for (const std::string_view name : split(value, ',')) {
      require_aer_name(name);
      device.latched_correctable |= aer_mask(correctable_bits, name);
      device.latched_uncorrectable |= aer_mask(uncorrectable_bits, name);
    }
  } else {
    return false;
  }
  return true;
}

bool set_function_attribute(Device& device, std::string_view key, std::string_view value) {
  if (key == "acs") {
    require(device.faces_down(), "only root and downstream ports have ACS");
    device.acs = value == "kernel" ? kernel_acs : number_in(value, 0, 0x7f);
  } else if (key == "slot") {
    require(device.faces_down(), "only root and downstream ports have a slot");
    device.slot = number_in(value, 0, 0x1fff);
  } else if (key == "ats") {
    device.ats = one_of<Ats>(value, {{"none", Ats::none}, {"off", Ats::off}, {"on", Ats::on}});
  } else if (key == "iommu-group") {
    device.iommu_group = number_in(value, 0, INT_MAX);
  } else if (key == "inactive-nvlinks") {
    for (const std::string_view link : split(value, ',')) {
      device.inactive_nvlinks.insert(number_in(link, 0, device.part->nvlinks - 1));
    }
  } else {
    return false;
  }
  return true;
}

bool set_nic_attribute(Device& device, std::string_view key, std::string_view value) {
  if (key == "board") {
    device.board = value;
  } else if (key == "chip") {
    device.chip = value;
  } else if (key == "vpd") {
    device.has_vpd = one_of<bool>(value, {{"none", false}});
  } else if (consume(key, "vpd.")) {
    require(device.has_vpd, "the device has no VPD");
    require(key.size() == 2 && value.size() < 256, "expected vpd.XX=TEXT");
    device.vpd_changes[std::string(key)] = value;
  } else if (key == "vfs") {
    require(device.is(Kind::nic), "only a NIC has VFs");
    device.vfs = number_in(value, 0, 255);
  } else if (key == "port") {
    device.port_up = one_of<bool>(value, {{"up", true}, {"down", false}});
  } else if (key == "rate") {
    device.rate = one_of<int>(value, {{"40", 40}, {"100", 100}, {"200", 200}, {"400", 400}, {"800", 800}});
  } else if (key == "firmware") {
    device.firmware = value;
  } else if (key == "symbol-errors") {
    device.symbol_errors = number_in(value, 0, 65535);
  } else if (key == "link-downed") {
    device.link_downed = number_in(value, 0, 255);
  } else {
    return false;
  }
  return true;
}

}  // namespace

void set_attribute(Device& device, std::string_view attribute) {
  const std::map<std::string_view, bool*> flags = {{"dead", &device.dead},
                                                   {"removed", &device.removed},
                                                   {"lost", &device.lost},
                                                   {"manages-nvswitches", &device.manages_nvswitches}};
  if (flags.contains(attribute)) {
    *flags.at(attribute) = true;
  } else if (attribute == "ethernet") {
    require(device.is_rdma(), "not a NIC");
    device.class_code = 0x020000;
  } else {
    const std::string_view key = before(attribute, "=");
    const std::string_view value = after(attribute, "=");
    require(!value.empty() &&
                (set_link_attribute(device, key, value) || set_function_attribute(device, key, value) ||
                 set_nic_attribute(device, key, value)),
            fmt::format("no such attribute: {}", attribute));
  }
}

}  // namespace topotriage::generator
