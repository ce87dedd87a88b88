#pragma once

#include <vector>

#include "analyzer/model/logs/timeline.h"
#include "analyzer/model/pci/pci_tree.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// What all sources say of one GPU.
struct JoinedGpu {
  GpuRecord record;
  bool is_on_bus = false;
  bool is_queried = false;
  bool is_listed_by_driver = false;
};

struct JoinedGpus {
  std::vector<JoinedGpu> placed;    // each physical GPU once
  std::vector<JoinedGpu> unplaced;  // records that show one of those without saying which
};

// Decides which records show the same GPU: by address, else by UUID, else by index.
JoinedGpus join_gpu_records(const std::vector<const GpuListing*>& listings, const PciTree& pci,
                            const Timeline& timeline, std::vector<InputError>& errors);

}  // namespace topotriage
