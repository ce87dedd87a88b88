#include "parsers/formats/pci/sysfs_attributes.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/path_parser.h"
#include "parsers/formats/pci/config_space.h"
#include "parsers/formats/pci/sysfs_path.h"
#include "parsers/formats/pci/vpd.h"

namespace topotriage {
namespace {

class AttributeDecoder {
 public:
  AttributeDecoder(const SysfsAttributes& attributes, PciFunction& function)
      : attributes_(attributes), function_(function) {}

  void decode() {
    // The kernel caches ids at boot, so they are right for VFs and dead devices too.
    decode_ids();
    if (const std::string* config = file("config")) {
      function_.fill_gaps_from(decode_config_space(function_.address, *config, binary_origin("config")));
    }
    if (const std::string* vpd = file("vpd")) {
      decode_vpd(*vpd, binary_origin("vpd"), function_);
    }
    if (const auto node = parse_integer(value("numa_node")); node && *node >= 0) {
      function_.numa_node = node;
    }
    decode_links();
    decode_resources();
    function_.corrected_errors = read_counters("aer_dev_correctable");
    function_.nonfatal_errors = read_counters("aer_dev_nonfatal");
    function_.fatal_errors = read_counters("aer_dev_fatal");
  }

 private:
  const std::string* file(std::string_view name) const {
    const auto found = attributes_.files.find(name);
    return found == attributes_.files.end() ? nullptr : &found->second;
  }

  std::string_view value(std::string_view name) const {
    const std::string* content = file(name);
    return content == nullptr ? std::string_view() : attribute_value(*content);
  }

  Evidence binary_origin(std::string_view name) const {
    return {attributes_.source + std::string(name), std::nullopt, {}};
  }

  Evidence line_of(std::string_view name, uint64_t line, std::string_view text) const {
    constexpr size_t longest_excerpt = 200;
    return {attributes_.source + std::string(name), line, std::string(text.substr(0, longest_excerpt))};
  }

  // A value of the wrong length was cut, and would pass for another number.
  template <typename Integer>
  void read_hex(std::string_view name, size_t digits, std::optional<Integer>& field) const {
    if (!field && value(name).size() == digits + 2) {
      field = parse_hex<Integer>(value(name));
    }
  }

  void decode_ids() {
    read_modalias(value("modalias"), function_);
    read_hex("vendor", 4, function_.vendor_id);
    read_hex("device", 4, function_.device_id);
    read_hex("subsystem_vendor", 4, function_.subsystem_vendor_id);
    read_hex("subsystem_device", 4, function_.subsystem_id);
    read_hex("class", 6, function_.class_code);
    read_hex("revision", 2, function_.revision);
  }

  // The newline shows that "1" is not the start of "16".
  std::optional<int> read_width(std::string_view name) const {
    return file(name) != nullptr && contains(*file(name), "\n") ? parse_integer(value(name)) : std::nullopt;
  }

  Fact<LinkMode> read_link(std::string_view speed_name, std::string_view width_name) const {
    constexpr int widest_link = 32;
    const std::optional<int> width = read_width(width_name);
    if (!width || *width < 0 || *width > widest_link) {
      return std::nullopt;
    }
    const LinkMode mode{generation_of_speed(value(speed_name)), *width};
    return Seen<LinkMode>{
        mode,
        line_of(width_name, 1, fmt::format("{} (at {})", *width, speed_of_generation(mode.generation)))};
  }

  void decode_links() {
    constexpr int width_of_all_ones = 63;
    if (read_width("current_link_width") == width_of_all_ones && !function_.is_vf &&
        !(function_.reads_all_ones && function_.reads_all_ones->value)) {
      function_.reads_all_ones = Seen<bool>{true, line_of("current_link_width", 1, "63")};
    }
    if (!function_.link) {
      function_.link = read_link("current_link_speed", "current_link_width");
    }
    if (!function_.link_limit) {
      function_.link_limit = read_link("max_link_speed", "max_link_width");
    }
  }

  // Each line has a BAR's start, end and flags. The kernel either flags a BAR that it could not place or
  // forgets it, and then only config space shows it. So it takes both files to say that all is well.
  void decode_resources() {
    constexpr uint64_t is_memory = 0x200;
    constexpr uint64_t is_unset = 0x20000000;
    constexpr size_t bar_count = 6;
    BoxedFact<std::vector<int>>& bars = function_.unassigned_bars;
    const std::vector<std::string_view> lines = split(value("resource"), '\n');
    if (lines.size() <= bar_count) {
      if (bars && bars->value.empty()) {
        bars.reset();
      }
      return;
    }
    for (size_t bar = 0; bar < bar_count; ++bar) {
      const std::vector<std::string_view> words = split_words(lines[bar]);
      const uint64_t flags = words.size() == 3 ? parse_hex<uint64_t>(words[2]).value_or(0) : 0;
      if ((flags & is_memory) == 0) {
        continue;
      }
      if (bars) {
        std::erase(bars->value, static_cast<int>(bar));
      }
      if ((flags & is_unset) != 0 || parse_hex<uint64_t>(words[0]) == 0U) {
        if (!bars || bars->value.empty()) {
          bars = Seen<std::vector<int>>{{}, line_of("resource", bar + 1, lines[bar])};
        }
        bars->value.push_back(static_cast<int>(bar));
      }
    }
  }

  // Lines of "name count", where a name may hold spaces. Only a file with its last line whole is trusted.
  Fact<AerCounters> read_counters(std::string_view name) const {
    if (file(name) == nullptr) {
      return std::nullopt;
    }
    std::vector<std::string_view> lines = split(*file(name), '\n');
    lines.pop_back();
    AerCounters counters;
    for (size_t i = 0; i < lines.size(); ++i) {
      const std::string_view line = trim(lines[i]);
      const size_t space = line.rfind(' ');
      const std::optional<uint64_t> count = parse_integer<uint64_t>(line.substr(space + 1));
      if (count && line.starts_with("TOTAL_ERR_")) {
        counters.total = *count;
        return Seen<AerCounters>{std::move(counters), line_of(name, i + 1, line)};
      }
      if (count.value_or(0) > 0) {
        counters.by_name[std::string(trim(line.substr(0, space)))] = *count;
      }
    }
    return std::nullopt;
  }

  const SysfsAttributes& attributes_;
  PciFunction& function_;
};

}  // namespace

std::optional<std::string_view> wanted_attribute(std::string_view name) {
  static constexpr auto wanted = std::to_array<std::string_view>(
      {"aer_dev_correctable", "aer_dev_fatal", "aer_dev_nonfatal", "class", "config", "current_link_speed",
       "current_link_width", "device", "max_link_speed", "max_link_width", "modalias", "numa_node",
       "resource", "revision", "subsystem_device", "subsystem_vendor", "vendor", "vpd"});
  const auto* const found = std::ranges::find(wanted, name);
  return found == wanted.end() ? std::nullopt : std::optional(*found);
}

void decode_sysfs_attributes(const SysfsAttributes& attributes, PciFunction& function) {
  AttributeDecoder(attributes, function).decode();
}

}  // namespace topotriage
