#pragma once

#include <cstdint>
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

struct GpuFamily {
  std::string_view name;  // a word of nvidia-smi's product name
  GpuMount mount = GpuMount::card;
  std::vector<uint16_t> device_ids;
  int nvswitches_per_board = 0;  // on PCI, beside eight GPUs
};

// Both give null for a GPU that the table does not know.
const GpuFamily* gpu_family_of_id(uint16_t device_id);
const GpuFamily* gpu_family_of_name(std::string_view product_name);

}  // namespace topotriage
