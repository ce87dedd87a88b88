#pragma once

#include "analyzer/rules/core/incidents.h"

// A GPU that leaves the bus and what its link logs at that moment are one incident.
namespace topotriage {

LogEvents gpu_losses(const Machine& machine);

// The PCIe events that are part of these losses.
LogEvents link_events_of_losses(const Machine& machine, const LogEvents& losses);

// Drops those, since `gpu-off-bus` shows them.
LogEvents without_lost_gpus(const Machine& machine, LogEvents events);

}  // namespace topotriage
