#pragma once

#include <vector>

#include "analyzer/compare/diff.h"

namespace topotriage {

// For inputs that may show several hosts, which are paired by name. With one on each side, it is
// compare_snapshots(); otherwise each change and finding names its host.
Difference compare_hosts(const std::vector<Snapshot>& before, const std::vector<Snapshot>& after);

}  // namespace topotriage
