#pragma once

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

namespace topotriage {

// A finding for each shape of serious line that no rule knows. It runs after the checks, since a fault brings
// many such lines along, and those near one that was found tell nothing more.
void add_unexplained_errors(const Machine& machine, VerdictsByCode& all);

}  // namespace topotriage
