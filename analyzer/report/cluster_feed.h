#pragma once

#include <string>

#include "analyzer/compare/fleet.h"
#include "analyzer/rules/core/diagnosis.h"

// The formats that a scheduler or a monitor reads.

namespace topotriage {

// A drain reason of at most 80 bytes: "gpu-off-bus 0000:9b:00.0 power-cycle", or the verdict.
std::string line_report(const Diagnosis& diagnosis);

// The gravest cause, in as many bytes: "gpu-off-bus node[17,20] power-cycle", or the worst verdict.
std::string fleet_line(const Fleet& fleet);

// "node17 gpu-off-bus 0000:9b:00.0 power-cycle", a line for each machine.
std::string fleet_line_each(const Fleet& fleet);

// Gauges in Prometheus's text format.
std::string prometheus_report(const Diagnosis& diagnosis);
std::string fleet_prometheus(const Fleet& fleet);

}  // namespace topotriage
