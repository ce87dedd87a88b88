// A machine check or a firmware's record is the CPU's only if its other lines name nothing else.
#include <algorithm>

#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/core/log_findings.h"
#include "analyzer/rules/host/past_faults.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool names_failed_part(const LogEvent& event) {
  return event.rule->is_in(group::names_failed_part) || event.kind == event::aer_uncorrected;
}

bool names_any_part(const LogEvent& event) {
  return names_failed_part(event) || event.rule->is_in(group::dimm_corrected) ||
         event.kind == event::aer_corrected;
}

// A corrected error must not explain an uncorrected one away, nor one that came at another time.
bool is_explained_by_part(const LogEvent& head, const LogEvents& parts) {
  constexpr double one_record = 5;
  return head.rule->is_in(group::record_head) && std::ranges::any_of(parts, [&](const LogEvent* part) {
           return head.rule->severity == Severity::info
                      ? part->boot == head.boot
                      : names_failed_part(*part) && are_close_in_time(head, *part, one_record);
         });
}

}  // namespace

void check_machine_checks(const Machine& machine, Verdicts& out) {
  LogEvents parts;
  for (const LogEvent& event : machine.timeline.events) {
    if (names_any_part(event)) {
      parts.push_back(&event);
    }
  }
  withdraw_log_findings(out, [&](const Finding& finding) {
    return std::ranges::all_of(finding.events,
                               [&](const LogEvent& event) { return is_explained_by_part(event, parts); });
  });
  for (Finding& finding : out.findings) {
    recall_from_history(machine, finding);
  }
}

}  // namespace topotriage
