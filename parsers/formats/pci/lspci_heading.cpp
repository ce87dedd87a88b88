#include "parsers/formats/pci/lspci_heading.h"

#include <algorithm>
#include <array>
#include <vector>

#include "parsers/facts/text.h"
#include "parsers/formats/pci/lspci_names.h"

namespace topotriage {
namespace {

std::optional<PciFunction> described_function(std::string_view class_name, std::string_view description,
                                              bool is_in_listing) {
  const std::optional<uint16_t> class_id = parse_class_name(class_name);
  constexpr size_t longest_class_name = 48;
  const bool could_be_class =
      !class_name.empty() && is_upper(class_name.front()) && class_name.size() < longest_class_name;
  if (!class_id && !(could_be_class && (is_in_listing || class_name.ends_with(" controller")))) {
    return std::nullopt;
  }
  PciFunction function;
  constexpr uint16_t class_of_all_ones = 0xffff;
  if (class_id && class_id != class_of_all_ones) {
    function.class_code = uint32_t{*class_id} << 8U;
  }
  read_device_description(description, function);
  return function;
}

// The fields of -m and -vmm. Vendor and device are each a name, an id, or "name [id]".
struct MachineReadable {
  std::string_view class_name;
  std::string_view vendor;
  std::string_view device;
  std::string_view revision;
  std::string_view interface;
};

// Drops the id from `name`, and returns it.
std::string_view consume_listed_id(std::string_view& name) {
  constexpr size_t bracketed_size = std::string_view("[10de]").size();
  const bool has_brackets = name.size() >= bracketed_size && name.ends_with(']');
  const std::string_view id = has_brackets ? name.substr(name.size() - bracketed_size + 1, 4) : name;
  if (id.size() != 4 || !parse_hex(id) || (has_brackets && name[name.size() - bracketed_size] != '[')) {
    return {};
  }
  name = has_brackets ? trim_right(name.substr(0, name.size() - bracketed_size)) : std::string_view();
  return id;
}

// Puts the fields as plain lspci would have, so that names are read in one way.
std::optional<PciFunction> described_function(MachineReadable fields) {
  const std::string_view vendor_id = consume_listed_id(fields.vendor);
  const std::string_view device_id = consume_listed_id(fields.device);
  std::string text = fmt::format("{} {}", fields.vendor == "Vendor" ? "" : fields.vendor, fields.device);
  if (!vendor_id.empty() && !device_id.empty()) {
    text += fmt::format(" [{}:{}]", vendor_id, device_id);
  }
  text += fields.revision.empty() ? "" : fmt::format(" (rev {})", fields.revision);
  text += fields.interface.empty() ? "" : fmt::format(" (prog-if {})", fields.interface);
  return described_function(fields.class_name, trim_left(text), true);
}

// "3D controller" "NVIDIA Corporation" "Device 2330" -ra1 -p00 "NVIDIA Corporation" "Device 16c1"
std::optional<PciFunction> parse_quoted_description(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '"');
  constexpr size_t options_at = 6;
  if (parts.size() <= options_at) {
    return std::nullopt;
  }
  const auto option = [&](std::string_view flag) { return before(after(parts[options_at], flag), " "); };
  return described_function({parts[1], parts[3], parts[5], option(" -r"), option(" -p")});
}

}  // namespace

std::optional<LspciPlace> parse_lspci_place(std::string_view word, const SecondaryBuses& buses) {
  const std::string_view first = before(word, "/");
  LspciPlace place{.address = contains(first, ".") ? parse_address(first) : std::nullopt};
  if (!place.address) {
    return std::nullopt;
  }
  const uint32_t domain = place.address->domain;
  for (word = after(word, "/"); !word.empty(); word = after(word, "/")) {
    const std::string_view step = before(word, "/");
    const bool has_bus = contains(step, ":");
    std::optional<Address> address = parse_address(fmt::format("{}{}", has_bus ? "" : "00:", step));
    if (!address || !contains(step, ".")) {
      return std::nullopt;
    }
    address->domain = domain;
    const auto bus = place.address ? buses.find(*place.address) : buses.end();
    if (!has_bus && bus != buses.end()) {
      address->bus = bus->second;
    } else if (!has_bus) {
      address.reset();
    }
    place = {address, place.address};
  }
  return place;
}

std::optional<PciFunction> parse_lspci_description(std::string_view text, bool is_in_listing) {
  if (text.starts_with('"')) {
    return parse_quoted_description(text);
  }
  return contains(text, ": ")
             ? described_function(before(text, ": "), trim_left(after(text, ": ")), is_in_listing)
             : std::nullopt;
}

bool LspciRecord::read(std::string_view text) {
  constexpr std::array<std::string_view, 13> keys = {"Class",    "Vendor",     "Device", "SVendor", "SDevice",
                                                     "PhySlot",  "Rev",        "ProgIf", "Driver",  "Module",
                                                     "NUMANode", "IOMMUGroup", "DTNode"};
  constexpr size_t longest_value = 200;
  const std::string key(before(text, ":"));
  // After grep, a repeated key belongs to another function. Only modules come several times.
  return contains(text, ":") && std::ranges::find(keys, key) != keys.end() &&
         (values_.try_emplace(key, trim(after(text, ":")).substr(0, longest_value)).second ||
          key == "Module");
}

std::string_view LspciRecord::value_of(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::string_view() : found->second;
}

std::optional<PciFunction> LspciRecord::function(const Evidence& evidence) const {
  std::optional<PciFunction> function = described_function(
      {value_of("Class"), value_of("Vendor"), value_of("Device"), value_of("Rev"), value_of("ProgIf")});
  if (!function || value_of("Vendor").empty()) {
    return std::nullopt;
  }
  function->numa_node = parse_integer(value_of("NUMANode"));
  if (const std::optional<int> group = parse_integer(value_of("IOMMUGroup"))) {
    function->iommu_group = Seen<int>{*group, evidence};
  }
  if (!value_of("Driver").empty() || !value_of("Module").empty()) {
    function->driver = Seen<std::string>{std::string(value_of("Driver")), evidence};
  }
  if (!value_of("PhySlot").empty()) {
    function->slot = value_of("PhySlot");
  }
  return function;
}

}  // namespace topotriage
