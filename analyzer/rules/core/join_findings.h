#pragma once

#include <vector>

#include "analyzer/rules/core/finding.h"

namespace topotriage {

// Whether a finding holds in the latest boot, as far as the input shows.
bool is_of_latest_boot(const Finding& finding);

// Makes one finding of those that several sources gave for one code on the same devices, and says in each
// message whether the fault is over or has recurred.
std::vector<Finding> join_findings(std::vector<Finding> findings);

}  // namespace topotriage
