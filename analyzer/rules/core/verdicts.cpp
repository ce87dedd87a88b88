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

void Verdicts::fail(Finding finding, size_t subjects) {
  Finding& made = fail(Subject(std::move(finding.devices)), subjects).mark(finding.event).finding();
  made.severity = finding.severity == severity_of_entry ? made.severity : finding.severity;
  made.fix = finding.fix.empty() ? made.fix : finding.fix;
  made.message = std::move(finding.message);
  made.brief = std::move(finding.brief);
  made.commands = std::move(finding.commands);
  made.evidence = std::move(finding.evidence);
  made.events = std::move(finding.events);
  made.is_history = finding.is_history;
}

}  // namespace topotriage
