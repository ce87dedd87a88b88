#include "analyzer/rules/core/verdicts.h"

#include <algorithm>

namespace topotriage {

void Verdicts::skip(const Missing& reason, size_t subjects) {
  skipped += subjects;
  if (subjects > 0 && std::ranges::find(reasons, reason.what, &Missing::what) == reasons.end()) {
    reasons.push_back(reason);
  }
}

FindingBuilder Verdicts::fail_as(const Rule& entry, Subject subject, size_t subjects) {
  failed += subjects;
  findings.push_back({.code = entry.code,
                      .severity = entry.severity,
                      .blames = entry.blames,
                      .action = entry.action,
                      .reason = std::string(entry.reason),
                      .fix = std::string(entry.fix),
                      .commands = {entry.commands.begin(), entry.commands.end()},
                      .devices = std::move(subject.devices),
                      .part = std::move(subject.part),
                      .event = entry.event,
                      .groups = entry.groups,
                      .gravity = entry.gravity});
  return FindingBuilder(findings.back());
}

}  // namespace topotriage
