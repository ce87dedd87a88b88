#include "analyzer/rules/core/verdicts.h"

#include <algorithm>

namespace topotriage {

void Verdicts::skip(const Missing& reason, size_t subjects) {
  skipped += subjects;
  if (subjects > 0 && std::ranges::find(reasons, reason.what, &Missing::what) == reasons.end()) {
    reasons.push_back(reason);
  }
}

void Verdicts::fail(Finding finding, size_t subjects) {
  failed += subjects;
  findings.push_back(std::move(finding));
}

}  // namespace topotriage
