#pragma once

#include "analyzer/model/machine.h"
#include "analyzer/report/command_output.h"

namespace topotriage {

// What NVIDIA's check-fabric would have printed on this machine, and its exit code.
CommandOutput check_fabric(const Machine& machine);

}  // namespace topotriage
