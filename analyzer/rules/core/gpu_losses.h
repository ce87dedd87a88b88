#pragma once

#include <map>

#include "analyzer/rules/core/incidents.h"

// A GPU that leaves the bus and what its link logs at that moment are one incident.
namespace topotriage {

LogEvents gpu_losses(const Machine& machine);

// For each of those, the PCIe events that are part of it.
std::map<const LogEvent*, LogEvents> link_events_by_loss(const Machine& machine);

// Drops these, since `gpu-off-bus` shows them.
LogEvents without_lost_gpus(const Machine& machine, LogEvents events);

}  // namespace topotriage
