#pragma once

#include "analyzer/rules/core/incidents.h"

namespace topotriage {

// Drops the PCIe events that are part of a GPU's fall off the bus, since `gpu-off-bus` shows those.
LogEvents without_lost_gpus(const Machine& machine, LogEvents events);

}  // namespace topotriage
