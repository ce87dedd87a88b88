#pragma once

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

// What modprobe.d, DKMS and the package lists show of why there is no module to load.
namespace topotriage {

bool has_dkms_module_for_running_kernel(const Machine& machine);

// Call it only where the module is not known to be loaded.
void report_setup_faults(const Machine& machine, Severity severity, Verdicts& out);

}  // namespace topotriage
