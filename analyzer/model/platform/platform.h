#pragma once

#include <optional>
#include <string>

#include "analyzer/model/gpu/gpus.h"
#include "analyzer/model/gpu/matrix.h"
#include "analyzer/model/logs/timeline.h"
#include "analyzer/model/pci/pci_tree.h"
#include "analyzer/model/tables/gpu_models.h"

namespace topotriage {

// What kind of machine this is, told from its hardware.
struct Platform {
  std::optional<std::string> name;  // "HGX H100", "GB200 NVL tray", "PCIe GPUs"
  std::optional<bool> needs_fabric_manager;
  std::string reason;  // why the service is or is not expected here

  // Whether the GPUs are known to hang on NVSwitches, here or in the rack, so that all their links must be
  // up.
  bool is_switched = false;

  std::optional<GpuMount> mount;
  bool has_one_gpu = false;  // known to; a fragment that shows one GPU does not prove it

  // What whole baseboards hold, where the machine is known to have whole ones.
  std::optional<int> expected_gpus;
  std::optional<int> expected_nvswitches;  // on PCI
};

struct PlatformSources {
  const PciTree& pci;
  const Gpus& gpus;
  const std::optional<Matrix>& matrix;
  const Timeline& timeline;  // for the messages that only NVSwitches can cause
  std::optional<bool> is_guest;
};

Platform identify_platform(const PlatformSources& sources);

}  // namespace topotriage
