#include "parsers/formats/pci/config_space.h"

#include <algorithm>
#include <bitset>
#include <map>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

namespace header_offset {
constexpr size_t vendor = 0x00;
constexpr size_t device = 0x02;
constexpr size_t status = 0x06;
constexpr size_t revision = 0x08;  // and the class above it
constexpr size_t type = 0x0e;
constexpr size_t first_bar = 0x10;
constexpr size_t secondary_bus = 0x19;
constexpr size_t subordinate_bus = 0x1a;
constexpr size_t subsystem = 0x2c;
constexpr size_t first_capability = 0x34;
}  // namespace header_offset

enum class Capability : uint16_t { bridge_subsystem = 0x0d, express = 0x10 };
enum class ExtendedCapability : uint16_t { aer = 0x01, acs = 0x0d, ats = 0x0f, sriov = 0x10 };

// Little-endian reads. Past the end they give zero, so check `holds` before trusting one.
struct ConfigBytes {
  std::string_view bytes;

  bool holds(size_t offset, size_t size) const { return offset + size <= bytes.size(); }
  uint8_t u8(size_t offset) const { return holds(offset, 1) ? static_cast<uint8_t>(bytes[offset]) : 0; }
  uint16_t u16(size_t offset) const { return static_cast<uint16_t>(u8(offset) | (u8(offset + 1) << 8U)); }
  uint32_t u32(size_t offset) const { return u16(offset) | (uint32_t{u16(offset + 2)} << 16U); }

  bool has_capabilities() const { return (u16(header_offset::status) & 0x10U) != 0; }

  // A healthy VF has all ones for its ids, but not for its command, status and class.
  bool is_all_ones() const { return u32(0) == ~0U && u32(4) == ~0U && u32(8) == ~0U; }
};

// Where each capability is. Only a list that was followed to its end shows that one is absent.
template <typename Id>
struct CapabilityList {
  std::map<Id, size_t> offsets;
  bool is_whole = false;
};

PortType port_type_of_code(unsigned code) {
  switch (code) {
    case 4:
      return PortType::root_port;
    case 5:
      return PortType::upstream_port;
    case 6:
      return PortType::downstream_port;
    case 7:
    case 8:
      return PortType::pci_bridge;
    case 9:
    case 10:
      return PortType::integrated;
    default:
      return PortType::endpoint;
  }
}

LinkMode link_mode_of_register(uint32_t value) {
  constexpr uint32_t newest_generation = 7;
  const uint32_t generation = value & 0xfU;
  return {generation <= newest_generation ? static_cast<int>(generation) : 0,
          static_cast<int>((value >> 4U) & 0x3fU)};
}

class ConfigDecoder {
 public:
  ConfigDecoder(std::string_view bytes, const Evidence& origin, PciFunction& function)
      : config_{bytes}, origin_(origin), function_(function) {}

  void decode() {
    if (config_.is_all_ones()) {
      function_.reads_all_ones = seen(true, "config space reads ff ff ff ff ...");
      return;
    }
    const size_t size = config_.bytes.size();
    if (size != config_header_size && size != conventional_config_size && size < extended_config_size) {
      note_damage(size == 0 ? "config space is empty"
                            : fmt::format("config space ends after {} bytes", size));
    }
    if (size < config_header_size) {
      return;
    }
    if (config_.u16(header_offset::vendor) == 0) {
      note_damage("config space has no vendor id");
      return;
    }
    decode_header();
    if (!lacks_privileged_part(config_.bytes)) {
      decode_capabilities();
    }
  }

 private:
  template <typename Value>
  Seen<Value> seen(Value value, std::string_view text) const {
    return {std::move(value), {origin_.source, origin_.line, fmt::format("{}: {}", function_.address, text)}};
  }

  void note_damage(const std::string& what) { function_.damage = seen(what, what); }

  void decode_header() {
    function_.reads_all_ones = Seen<bool>{false, {}};
    if (config_.u32(header_offset::vendor) == ~0U) {
      function_.is_vf = true;
    } else {
      function_.vendor_id = config_.u16(header_offset::vendor);
      function_.device_id = config_.u16(header_offset::device);
    }
    function_.revision = config_.u8(header_offset::revision);
    function_.class_code = config_.u32(header_offset::revision) >> 8U;
    const unsigned header_type = config_.u8(header_offset::type) & 0x7fU;
    if (header_type == 0) {
      decode_subsystem(header_offset::subsystem);
      decode_bars();
    } else if (header_type == 1) {
      function_.buses = {config_.u8(header_offset::secondary_bus),
                         config_.u8(header_offset::subordinate_bus)};
    }
  }

  void decode_subsystem(size_t offset) {
    if (config_.holds(offset, 4)) {
      function_.subsystem_vendor_id = config_.u16(offset);
      function_.subsystem_id = config_.u16(offset + 2);
    }
  }

  // A memory BAR that has type bits but no address was left unassigned. One that is all zeros is unused.
  void decode_bars() {
    constexpr int bar_count = 6;
    std::vector<int> unassigned;
    bool has_memory = false;
    int bar = 0;
    while (bar < bar_count) {
      const size_t offset = header_offset::first_bar + (4 * static_cast<size_t>(bar));
      const uint32_t low = config_.u32(offset);
      const bool is_memory = low != 0 && (low & 1U) == 0;
      const bool is_64_bit = is_memory && (low & 4U) != 0;
      if (is_memory && low >> 4U == 0 && (!is_64_bit || config_.u32(offset + 4) == 0)) {
        unassigned.push_back(bar);
      }
      has_memory = has_memory || is_memory;
      bar += is_64_bit ? 2 : 1;
    }
    if (has_memory && !function_.is_vf) {
      const std::string text = unassigned.empty() ? "every BAR has an address"
                                                  : fmt::format("BAR {} holds address 0", unassigned.front());
      function_.unassigned_bars = seen(std::move(unassigned), text);
    }
  }

  // Real lists point backwards, so only a repeated offset is a loop.
  CapabilityList<Capability> list_capabilities() {
    CapabilityList<Capability> list;
    std::bitset<conventional_config_size> visited;
    size_t offset = config_.has_capabilities() ? config_.u8(header_offset::first_capability) & 0xfcU : 0;
    while (offset >= config_header_size) {
      if (visited[offset] || !config_.holds(offset, 2) || config_.u8(offset) == 0xff) {
        note_damage(
            fmt::format("the capability list {} at {:#x}", visited[offset] ? "loops" : "breaks off", offset));
        return list;
      }
      visited[offset] = true;
      list.offsets.try_emplace(Capability{config_.u8(offset)}, offset);
      offset = config_.u8(offset + 1) & 0xfcU;
    }
    list.is_whole = true;
    return list;
  }

  CapabilityList<ExtendedCapability> list_extended_capabilities() {
    CapabilityList<ExtendedCapability> list;
    std::bitset<extended_config_size> visited;
    size_t offset = conventional_config_size;
    while (offset >= conventional_config_size) {
      const uint32_t header = config_.u32(offset);
      // All ones is what a machine gives that cannot reach extended config space.
      if (!config_.holds(offset, 4) || header == ~0U) {
        return list;
      }
      if (visited[offset]) {
        note_damage(fmt::format("the extended capability list loops at {:#x}", offset));
        return list;
      }
      visited[offset] = true;
      list.offsets.try_emplace(ExtendedCapability{config_.u16(offset)}, offset);
      offset = (header >> 20U) & 0xffcU;
    }
    list.is_whole = true;
    return list;
  }

  void decode_capabilities() {
    const CapabilityList<Capability> list = list_capabilities();
    if (const auto subsystem = list.offsets.find(Capability::bridge_subsystem);
        subsystem != list.offsets.end()) {
      decode_subsystem(subsystem->second + 4);
    }
    const auto express = list.offsets.find(Capability::express);
    const bool is_conventional = express == list.offsets.end() && list.is_whole;
    if (express != list.offsets.end()) {
      decode_express(express->second);
    }
    const CapabilityList<ExtendedCapability> extended = list_extended_capabilities();
    for (const auto& [id, offset] : extended.offsets) {
      decode_extended(id, offset);
    }
    const bool has_acs = extended.offsets.contains(ExtendedCapability::acs);
    if (is_conventional && !has_acs) {
      function_.port_type = PortType::conventional;
    }
    if (extended.is_whole || is_conventional) {
      mark_absent(extended, ExtendedCapability::acs, function_.acs, "no ACS capability");
      mark_absent(extended, ExtendedCapability::ats, function_.ats, "no ATS capability");
      mark_absent(extended, ExtendedCapability::aer, function_.aer, "no AER capability");
    }
  }

  template <typename Value>
  void mark_absent(const CapabilityList<ExtendedCapability>& list, ExtendedCapability id,
                   BoxedFact<Value>& fact, std::string_view text) const {
    if (!list.offsets.contains(id)) {
      fact = seen(Value{}, text);
    }
  }

  void decode_express(size_t start) {
    constexpr size_t flags = 0x02;
    constexpr size_t link_capabilities = 0x0c;
    constexpr size_t link_status = 0x12;
    constexpr size_t slot_status = 0x1a;
    if (!config_.holds(start, link_status + 2)) {
      return;
    }
    function_.port_type = port_type_of_code((config_.u16(start + flags) >> 4U) & 0xfU);
    if (function_.port_type == PortType::integrated) {
      return;
    }
    function_.link_limit = read_link("link capability", config_.u32(start + link_capabilities));
    function_.link = read_link("link status", config_.u16(start + link_status));
    const bool has_slot = (config_.u16(start + flags) & 0x100U) != 0;
    if (has_slot && config_.holds(start, slot_status + 2)) {
      function_.is_slot_occupied = (config_.u16(start + slot_status) & 0x40U) != 0;
    }
  }

  Seen<LinkMode> read_link(std::string_view name, uint32_t value) const {
    const LinkMode mode = link_mode_of_register(value);
    return seen(mode, fmt::format("{} {}, x{}", name, speed_of_generation(mode.generation), mode.width));
  }

  void decode_extended(ExtendedCapability id, size_t start) {
    if (id == ExtendedCapability::acs && config_.holds(start, 8)) {
      const Acs acs{true, static_cast<uint16_t>(config_.u16(start + 4) & acs_bit::all),
                    static_cast<uint16_t>(config_.u16(start + 6) & acs_bit::all)};
      function_.acs = seen(acs, fmt::format("ACS control {:#06x} at offset {:#x}", acs.control, start + 6));
    } else if (id == ExtendedCapability::ats && config_.holds(start, 8)) {
      const Ats ats{true, (config_.u16(start + 6) & 0x8000U) != 0};
      function_.ats = seen(ats, fmt::format("ATS capability at offset {:#x}", start));
    } else if (id == ExtendedCapability::aer && config_.holds(start, 0x14)) {
      const uint32_t unmasked = config_.u32(start + 0x04) & ~config_.u32(start + 0x08);
      const AerStatus aer{true, config_.u32(start + 0x10) & mask_of(correctable_error_names()),
                          unmasked & mask_of(uncorrectable_error_names())};
      function_.aer = seen(aer, fmt::format("AER status: correctable {:#x}, uncorrectable {:#x}",
                                            aer.correctable, aer.uncorrectable));
    } else if (id == ExtendedCapability::sriov && config_.holds(start, 0x1c) &&
               (config_.u16(start + 0x08) & 1U) != 0) {
      function_.sriov = {config_.u16(start + 0x10), config_.u16(start + 0x14), config_.u16(start + 0x16),
                         config_.u16(start + 0x1a)};
    }
  }

  ConfigBytes config_;
  const Evidence& origin_;
  PciFunction& function_;
};

}  // namespace

PciFunction decode_config_space(Address address, std::string_view bytes, const Evidence& origin) {
  PciFunction function;
  function.address = address;
  function.evidence = origin;
  function.config_bytes = std::make_shared<const std::string>(bytes.substr(0, extended_config_size));
  ConfigDecoder(*function.config_bytes, origin, function).decode();
  return function;
}

bool lacks_privileged_part(std::string_view config) {
  if (config.size() <= config_header_size) {
    return config.size() == config_header_size;
  }
  return ConfigBytes{config}.has_capabilities() &&
         config.find_first_not_of('\0', config_header_size) == std::string_view::npos;
}

void report_unprivileged_config(const PciListing& listing, Facts& facts) {
  const auto count = std::ranges::count_if(listing.functions, [](const PciFunction& function) {
    return function.config_bytes && lacks_privileged_part(*function.config_bytes);
  });
  if (count > 0) {
    facts.add_error(
        {ErrorType::privilege_missing, listing.source,
         fmt::format("collected without root: config space ends after 64 bytes on {}, so ACS, ATS "
                     "and VPD are unknown. Collect again with sudo",
                     count_of(static_cast<size_t>(count), "PCI function"))});
  }
}

}  // namespace topotriage
