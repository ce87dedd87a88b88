#pragma once

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

namespace topotriage {

// Cards do not all break at once. For a code in the group "suspect-if-all", where the log shows every GPU
// failing in the same way at about the same time, this makes one finding that points away from the cards.
void merge_alike_gpus(const Machine& machine, Verdicts& verdicts);

}  // namespace topotriage
