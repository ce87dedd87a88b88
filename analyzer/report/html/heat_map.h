#pragma once

#include "analyzer/model/machine.h"
#include "analyzer/report/html/markup.h"

namespace topotriage {

// nvidia-smi topo -m, shaded by how near two devices are; empty without a matrix.
Markup html_heat_map(const Machine& machine);

}  // namespace topotriage
