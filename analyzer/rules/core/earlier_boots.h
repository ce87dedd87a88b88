#pragma once

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/finding.h"

namespace topotriage {

// For a fault that only earlier boots show. It is history if its GPUs answer now, and a restart is no advice
// for a machine that has been restarted since.
void fit_to_earlier_boots(const Machine& machine, Finding& finding);

}  // namespace topotriage
