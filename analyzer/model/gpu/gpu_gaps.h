#pragma once

#include <vector>

#include "analyzer/model/gpu/gpus.h"
#include "analyzer/model/pci/pci_tree.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// Adds a typed error for each kind of hole in what nvidia-smi was asked to say, so that none can end in an
// all-clear: a reading that was not understood, and a whole capture in which it says nothing of the GPUs.
void report_gpu_gaps(const Facts& facts, const PciTree& pci, const Gpus& gpus,
                     std::vector<InputError>& errors);

}  // namespace topotriage
