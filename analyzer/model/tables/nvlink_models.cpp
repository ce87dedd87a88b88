#include "analyzer/model/tables/nvlink_models.h"

#include <array>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct NvlinkModelRow {
  std::string_view name_part;
  std::optional<NvlinkModel> model;
};

constexpr NvlinkWiring on_card = NvlinkWiring::bridge;
constexpr NvlinkWiring on_board = NvlinkWiring::board;

// The first row whose text is in the product name applies.
constexpr auto nvlink_model_rows = std::to_array<NvlinkModelRow>({
    {"P100-SXM", NvlinkModel{4, on_board, true}},
    {"V100-SXM", NvlinkModel{6, on_board, true}},
    {"A100-SXM", NvlinkModel{12, on_board, true}},
    {"A800-SXM", NvlinkModel{8, on_board, true}},
    {"RTX A1000", std::nullopt},
    {"A100", NvlinkModel{12, on_card, true}},
    {"A800", NvlinkModel{8, on_card, true}},
    {"H100 PCIe", NvlinkModel{12, on_card, false, 6}},
    {"H100 NVL", NvlinkModel{12, on_card, false, 6}},
    {"H800 PCIe", NvlinkModel{8, on_card, false, 10}},
    {"H800 NVL", NvlinkModel{8, on_card, false, 10}},
    {"H200 NVL", NvlinkModel{18, on_card}},
    {"GH200", std::nullopt},  // alone, in pairs and in fours, with other links up in each
    {"H100", NvlinkModel{18, on_board}},
    {"H800", NvlinkModel{8, on_board}},
    {"H20", NvlinkModel{18, on_board}},   // and H200
    {"B200", NvlinkModel{18, on_board}},  // and GB200
    {"B300", NvlinkModel{18, on_board}},
    {"RTX 3090", NvlinkModel{4, on_card, true}},
    {"RTX A6000", NvlinkModel{4, on_card, true}},
    {"RTX A5000", NvlinkModel{4, on_card, true}},
    {"NVIDIA A40", NvlinkModel{4, on_card, true}},
    {"RTX 2080 Ti", NvlinkModel{2, on_card, true}},
});

}  // namespace

std::optional<NvlinkModel> nvlink_model_of(const Gpu& gpu) {
  for (const NvlinkModelRow& row : nvlink_model_rows) {
    if (gpu.name && contains(*gpu.name, row.name_part)) {
      return row.model;
    }
  }
  return std::nullopt;
}

}  // namespace topotriage
