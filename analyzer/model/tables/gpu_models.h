#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace topotriage {

// What a GPU's NVLinks can lead to.
enum class GpuMount {
  card,           // nothing, or a bridge to its neighbours
  mesh,           // other GPUs directly: P100 and V100 SXM2
  board,          // NVSwitches on PCI, or other GPUs directly on a 4-GPU board
  managed_board,  // NVSwitches that the host reaches through a ConnectX
  superchip,      // its own Grace CPU, and seldom more
  rack,           // the rack's switch trays
};

enum class NvlinkWiring {
  bridge,  // a PCIe card, whose links are up only if a bridge is fitted
  board,   // an SXM module, wired to its peers or to NVSwitches
};

struct NvlinkModel {
  int links = 0;  // that are up on a healthy GPU
  NvlinkWiring wiring = NvlinkWiring::bridge;
  bool is_before_hopper = false;  // MIG and partial passthrough take links down on these
  int unwired_links = 0;          // that nvidia-smi lists as inactive on a healthy GPU
};

struct GpuModel {
  std::string_view name;  // in our listings

  // Words that nvidia-smi's product name must all have. "SXM*" is any word that starts so; "|" offers a
  // choice.
  std::string_view words;
  std::vector<uint16_t> device_ids;
  GpuMount mount = GpuMount::card;
  std::optional<NvlinkModel> nvlink;
  std::string_view platform;     // the baseboard or tray that it is sold on
  int nvswitches_per_board = 0;  // on PCI, beside eight GPUs
  bool has_eight_lanes = false;  // though it reports sixteen

  // Soldered or screwed to a board that is sold full. The V100 SXM2 was also sold in sixes.
  bool is_module() const { return mount != GpuMount::card && mount != GpuMount::mesh; }
};

// Both give null for a GPU that the table does not know.
const GpuModel* gpu_model_of_id(uint16_t device_id);
const GpuModel* gpu_model_of_name(std::string_view product_name);

}  // namespace topotriage
