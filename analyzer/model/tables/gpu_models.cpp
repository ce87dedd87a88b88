// All that is known of each GPU model. A new one is one row.
#include "analyzer/model/tables/gpu_models.h"

#include <algorithm>
#include <string>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr NvlinkModel wired_links(int links, bool is_before_hopper = false) {
  return {links, NvlinkWiring::board, is_before_hopper};
}

constexpr NvlinkModel bridged_links(int links, bool is_before_hopper = false, int unwired = 0) {
  return {links, NvlinkWiring::bridge, is_before_hopper, unwired};
}

// The first row whose words are in the product name wins, so "H100 NVL" comes before "H100".
const std::vector<GpuModel>& gpu_models() {
  using enum GpuMount;
  constexpr bool old = true;  // before Hopper
  static const std::vector<GpuModel> models = {
      // With a CPU of NVIDIA's. The GH200 comes alone, in pairs and in fours, with other links up in each.
      {"GH200", "GH200", {0x2342, 0x2348}, superchip, {}, "GH200 NVL tray"},
      {"GB200", "GB200", {0x2941}, rack, wired_links(18), "GB200 NVL tray"},
      {"GB300", "GB300", {0x31a1, 0x31c2, 0x31c3}, rack, wired_links(18), "GB300 NVL tray"},
      {"Rubin", "Rubin", {0x3041}, rack, {}, "Rubin NVL tray"},

      // Cards that share a name with a module
      {"V100 PCIe", "V100* PCIe", {0x1db3, 0x1db4, 0x1db6, 0x1df6}},
      {"A100 PCIe", "A100 PCIe", {0x20b1, 0x20b5, 0x20f1}, card, bridged_links(12, old)},
      {"A800 PCIe", "A800 PCIe|A800 Active", {0x20f5, 0x20f6}, card, bridged_links(8, old)},
      {"H100 PCIe", "H100 PCIe", {0x2331}, card, bridged_links(12, !old, 6)},
      {"H100 NVL", "H100 NVL", {0x2321}, card, bridged_links(12, !old, 6)},
      {"H800 PCIe", "H800 PCIe", {0x2322}, card, bridged_links(8, !old, 10)},
      {"H800 NVL", "H800 NVL", {0x233a}, card, bridged_links(8, !old, 10)},
      {"H200 NVL", "H200 NVL", {0x233b}, card, bridged_links(18)},
      {"another card", "PCIe|NVL"},

      // Modules
      {"P100 SXM2", "P100 SXM*", {0x15f9}, mesh, wired_links(4, old)},
      {"V100 SXM3", "V100 SXM3", {0x1db8}, board, wired_links(6, old), "HGX-2", 6},
      {"V100 SXM2", "V100 SXM*", {0x1db1, 0x1db5}, mesh, wired_links(6, old)},
      {"V100 DGXS", "V100 DGXS", {0x1db2, 0x1db7}, mesh},
      {"A100 SXM", "A100 SXM*", {0x20b0, 0x20b2, 0x20b3}, board, wired_links(12, old), "HGX A100", 6},
      {"A800 SXM", "A800 SXM*", {0x20bd, 0x20f3}, board, wired_links(8, old), "HGX A800", 6},
      {"H100 SXM", "H100", {0x2330, 0x2337, 0x2338, 0x2339}, board, wired_links(18), "HGX H100", 4},
      {"H800 SXM", "H800", {0x2324}, board, wired_links(8), "HGX H800", 4},
      {"H200 SXM", "H200", {0x2335}, board, wired_links(18), "HGX H200", 4},
      {"H20", "H20", {0x2329, 0x232c, 0x230c, 0x230e}, board, wired_links(18), "HGX H20", 4},
      {"B100", "B100", {0x2920, 0x29bc}, managed_board, {}, "HGX B100"},
      {"B200", "B200", {0x2901, 0x2909}, managed_board, wired_links(18), "HGX B200"},
      {"B300", "B300", {0x3182}, managed_board, wired_links(18), "HGX B300"},

      // Most likely modules, but a name such as "A100-PG509-200" does not prove that links must be up.
      {"A100", "A100", {}, board, bridged_links(12, old), "HGX A100", 6},
      {"A800", "A800", {}, board, bridged_links(8, old), "HGX A800", 6},

      // Cards
      {.name = "T4", .words = "T4", .device_ids = {0x1eb8}, .has_eight_lanes = true},
      {.name = "A2 / A16", .words = "A2|A16", .device_ids = {0x25b6}, .has_eight_lanes = true},
      {"A10", "A10", {0x2236}},
      {"A10G", "A10G", {0x2237}},
      {"A30", "A30", {0x20b7}},
      {"A40", "A40", {0x2235}, card, bridged_links(4, old)},
      {"L4", "L4", {0x27b8}},
      {"L20", "L20", {0x26b7, 0x26ba}},
      {"L40", "L40", {0x26b5}},
      {"L40S", "L40S", {0x26b9}},
      {"RTX 2080 Ti", "RTX 2080 Ti", {}, card, bridged_links(2, old)},
      {"RTX 3090", "RTX 3090", {}, card, bridged_links(4, old)},
      {"RTX A5000", "RTX A5000", {}, card, bridged_links(4, old)},
      {"RTX A6000", "RTX A6000", {}, card, bridged_links(4, old)},
      {"RTX PRO 6000 Server", "RTX PRO 6000 Server", {0x2bb5}},
      {"another card", "GeForce|RTX|Quadro|TITAN|K80|M60|P4|P40"},
  };
  return models;
}

bool has_name_word(const std::vector<std::string_view>& words, std::string_view wanted) {
  const bool is_start = wanted.ends_with('*');
  const std::string lower = to_lower(before(wanted, "*"));
  return std::ranges::any_of(
      words, [&](std::string_view word) { return is_start ? word.starts_with(lower) : word == lower; });
}

}  // namespace

const GpuModel* gpu_model_of_id(uint16_t device_id) {
  for (const GpuModel& model : gpu_models()) {
    if (std::ranges::find(model.device_ids, device_id) != model.device_ids.end()) {
      return &model;
    }
  }
  return nullptr;
}

const GpuModel* gpu_model_of_name(std::string_view product_name) {
  std::string name = to_lower(product_name);
  std::ranges::replace_if(name, [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  const std::vector<std::string_view> words = split_words(name);
  if (words.empty()) {
    return nullptr;
  }
  const auto is_in_name = [&](std::string_view wanted) { return has_name_word(words, wanted); };
  for (const GpuModel& model : gpu_models()) {
    for (const std::string_view choice : split(model.words, '|')) {
      if (std::ranges::all_of(split_words(choice), is_in_name)) {
        return &model;
      }
    }
  }
  return nullptr;
}

}  // namespace topotriage
