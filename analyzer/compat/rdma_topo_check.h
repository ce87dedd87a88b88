#pragma once

#include <string>
#include <vector>

#include "analyzer/model/machine.h"

namespace topotriage::rdma_topo {

struct CheckResult {
  bool is_ok = false;
  std::string text;
};

struct CheckResults {
  std::vector<CheckResult> made;
  std::vector<std::string> errors;  // with one for each check that could not be made
  std::vector<std::string> caveats;

  bool has_failure() const;
};

// What `rdma_topo check` judges: ACS, ATS and IOMMU groups, and that no part is lost.
CheckResults run_checks(const Machine& machine);

}  // namespace topotriage::rdma_topo
