// EDAC's counters of memory errors:
//
//   sys/devices/system/edac/mc/mc0/ce_count
//   sys/devices/system/edac/mc/mc0/dimm3/dimm_label, dimm_ce_count, dimm_ue_count
#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

constexpr std::string_view edac_folder = "system/edac/mc/";

class EdacSysfsParser : public PathParser {
 public:
  explicit EdacSysfsParser(Facts& facts) : facts_(facts) {}

  Claim claim(const Member& member) override {
    if (member.type != Member::Type::file || !contains(member.path, edac_folder)) {
      return Claim::none;
    }
    // The older csrowN folders count the same errors again.
    const std::string_view name = base_name(member.path);
    const bool is_of_controller =
        (name == "ce_count" || name == "ue_count") && !contains(member.path, "/csrow");
    const bool is_of_dimm = name == "dimm_label" || name == "dimm_ce_count" || name == "dimm_ue_count";
    return is_of_controller || is_of_dimm || name == "seconds_since_reset" ? Claim::content : Claim::name;
  }

  void read(const Member& member, std::string_view content) override {
    constexpr size_t longest_value = 100;
    if (facts_.has_room_for_record(values_.size(), member.source)) {
      values_[member.source] = attribute_value(content).substr(0, longest_value);
    }
  }

  void finish() override {
    add_counters("ce_count", true);
    add_counters("ue_count", false);
  }

 private:
  static std::string folder_of(std::string_view path) { return std::string(path.substr(0, path.rfind('/'))); }

  void add_counters(std::string_view name, bool is_corrected) {
    std::map<std::string, uint64_t> placed_by_controller;
    for (const auto& [path, value] : values_) {
      const auto count = parse_integer<uint32_t>(value);
      if (count && path.ends_with(fmt::format("/dimm_{}", name))) {
        placed_by_controller[folder_of(folder_of(path))] += *count;
        facts_.server.memory_counters.push_back(
            {label_in(folder_of(path)), is_corrected, *count, {path, 1, value}});
      }
    }
    for (const auto& [path, value] : values_) {
      if (const auto count = parse_integer<uint32_t>(value); count && base_name(path) == name) {
        const uint64_t placed = std::min<uint64_t>(placed_by_controller[folder_of(path)], *count);
        facts_.server.memory_counters.push_back({"", is_corrected, *count - placed, {path, 1, value}});
      }
    }
  }

  std::string label_in(const std::string& folder) const {
    const auto label = values_.find(folder + "/dimm_label");
    return label != values_.end() && !label->second.empty() ? label->second
                                                            : std::string(after(folder, edac_folder));
  }

  Facts& facts_;
  std::map<std::string, std::string> values_;  // by source
};

}  // namespace

Format edac_sysfs_format() {
  return {.name = "EDAC sysfs",
          .sample = "3\n",
          .sample_path = "sys/devices/system/edac/mc/mc0/dimm1/dimm_ce_count",
          .by_path = make_path_parser<EdacSysfsParser>};
}

}  // namespace topotriage
