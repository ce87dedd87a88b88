#include "analyzer/model/tables/gpu_families.h"

#include <algorithm>
#include <string>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// The first row whose name is a word of the product name wins, so "H100 NVL" is a card.
const std::vector<GpuFamily>& gpu_families() {
  static const std::vector<GpuFamily> families = {
      {"PCIe",
       GpuMount::card,
       {0x1db3, 0x1db4, 0x1db6, 0x1df6, 0x20b1, 0x20b5, 0x20f1, 0x20f5, 0x20f6, 0x2331, 0x2322}},
      {"NVL", GpuMount::card, {0x2321, 0x233a, 0x233b}},
      {"SXM2", GpuMount::mesh, {0x15f9, 0x1db1, 0x1db5}},
      {"SXM3", GpuMount::board, {0x1db8}, 6},
      {"A100", GpuMount::board, {0x20b0, 0x20b2, 0x20b3}, 6},
      {"A800", GpuMount::board, {0x20bd, 0x20f3}, 6},
      {"H100", GpuMount::board, {0x2330, 0x2337, 0x2338, 0x2339}, 4},
      {"H800", GpuMount::board, {0x2324}, 4},
      {"H200", GpuMount::board, {0x2335}, 4},
      {"H20", GpuMount::board, {0x2329, 0x232c}, 4},
      {"B100", GpuMount::managed_board, {0x2920, 0x29bc}},
      {"B200", GpuMount::managed_board, {0x2901, 0x2909}},
      {"B300", GpuMount::managed_board, {0x3182}},
      {"GH200", GpuMount::superchip, {0x2342, 0x2348}},
      {"GB200", GpuMount::rack, {0x2941}},
      {"GB300", GpuMount::rack, {0x31c2, 0x31c3, 0x31a1}},
      {"Rubin", GpuMount::rack, {0x3041}},
      {"GeForce", GpuMount::card},
      {"RTX", GpuMount::card, {0x2bb5}},
      {"Quadro", GpuMount::card},
      {"TITAN", GpuMount::card},
      {"K80", GpuMount::card},
      {"M60", GpuMount::card},
      {"P4", GpuMount::card},
      {"P40", GpuMount::card},
      {"T4", GpuMount::card, {0x1eb8}},
      {"A2", GpuMount::card, {0x25b6}},
      {"A10", GpuMount::card, {0x2236}},
      {"A10G", GpuMount::card, {0x2237}},
      {"A16", GpuMount::card},
      {"A30", GpuMount::card, {0x20b7}},
      {"A40", GpuMount::card, {0x2235}},
      {"L4", GpuMount::card, {0x27b8}},
      {"L20", GpuMount::card, {0x26b7, 0x26ba}},
      {"L40", GpuMount::card, {0x26b5}},
      {"L40S", GpuMount::card, {0x26b9}},
  };
  return families;
}

}  // namespace

const GpuFamily* gpu_family_of_id(uint16_t device_id) {
  for (const GpuFamily& family : gpu_families()) {
    if (std::ranges::find(family.device_ids, device_id) != family.device_ids.end()) {
      return &family;
    }
  }
  return nullptr;
}

const GpuFamily* gpu_family_of_name(std::string_view product_name) {
  if (contains(product_name, "...")) {
    return nullptr;  // the cut may have taken "PCIe" or "NVL"
  }
  std::string name = to_lower(product_name);
  std::ranges::replace_if(name, [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  const std::vector<std::string_view> words = split_words(name);
  for (const GpuFamily& family : gpu_families()) {
    if (std::ranges::find(words, to_lower(family.name)) != words.end()) {
      return &family;
    }
  }
  return nullptr;
}

}  // namespace topotriage
