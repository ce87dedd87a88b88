#include "analyzer/rules/host/past_faults.h"

#include <algorithm>

namespace topotriage {

bool recall_from_history(const Machine& machine, Finding& finding) {
  const auto is_old = [&](const LogEvent& event) { return machine.server.is_long_ago(event.last.when); };
  if (!finding.is_history || finding.severity == Severity::info ||
      std::ranges::all_of(finding.events, is_old)) {
    return false;
  }
  finding.is_history = false;
  return true;
}

}  // namespace topotriage
