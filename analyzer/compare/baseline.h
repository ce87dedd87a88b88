#pragma once

#include <string>

#include "analyzer/compare/snapshot.h"

namespace topotriage {

// What `machine` lacks, or does worse than the good machine in `baseline`, by finding code: for diagnose().
VerdictsByCode compare_with_baseline(const Machine& machine, const Rulebook& rulebook,
                                     const Snapshot& baseline, const std::string& baseline_name);

}  // namespace topotriage
