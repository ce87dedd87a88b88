#pragma once

#include "analyzer/model/pci/topology.h"

namespace topotriage {

// Adds a complex for each DMA function, however broken, and an error for each part that does not fit.
void add_dma_complexes(const PciTree& pci, Topology& topology);

}  // namespace topotriage
