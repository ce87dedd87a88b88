#pragma once

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/finding.h"

namespace topotriage {

// Gives a finding of driver-not-loaded the commands for its reason on this distribution, and what else the
// input shows of that reason, such as the compiler's first error.
void complete_load_advice(const Machine& machine, Finding& finding);

}  // namespace topotriage
