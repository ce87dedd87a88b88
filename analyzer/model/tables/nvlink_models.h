#pragma once

#include <optional>

#include "analyzer/model/gpu/gpus.h"

namespace topotriage {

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

// What the product name says of a GPU's NVLinks; nothing for a model that has none or is not known.
std::optional<NvlinkModel> nvlink_model_of(const Gpu& gpu);

}  // namespace topotriage
