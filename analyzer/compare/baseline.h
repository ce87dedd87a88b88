#pragma once

#include <string>

#include "analyzer/compare/diff.h"
#include "analyzer/compare/snapshot.h"

namespace topotriage {

// What `machine` lacks, or does worse than the good machine in `baseline`, by finding code: for diagnose().
VerdictsByCode compare_with_baseline(const Machine& machine, const Rulebook& rulebook,
                                     const Snapshot& baseline, const std::string& baseline_name);

// The same from a comparison alone, for a machine of which only a snapshot is left.
VerdictsByCode judge_difference(const Difference& difference, const Rulebook& rulebook,
                                const std::string& baseline_name);

}  // namespace topotriage
