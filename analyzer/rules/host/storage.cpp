// Tells the lines of a disk's failure as one story.
#include <algorithm>

#include "analyzer/rules/core/incidents.h"
#include "parsers/facts/origin.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool has_drive_recovered(const Machine& machine, const LogEvent& reset) {
  return std::ranges::any_of(machine.timeline.of_kind(event::drive_recovered), [&](const LogEvent* recovery) {
    return recovery->boot == reset.boot && recovery->variant == reset.variant &&
           comes_after(recovery->last, reset.last);
  });
}

// The requests that a reset cancels fail with it, but a file system that gave up stays so.
bool is_only_a_reset(const Machine& machine, const Finding& finding) {
  return finding.event == event::drive_reset &&
         std::ranges::all_of(finding.events, [&](const LogEvent& event) {
           return event.kind == event::drive_reset
                      ? has_drive_recovered(machine, event)
                      : event.kind == event::slow_drive || event.kind == event::io_error;
         });
}

}  // namespace

void check_storage_errors(const Machine& machine, Verdicts& out) {
  for (Finding& finding : out.findings) {
    const auto lead = std::ranges::find(finding.events, finding.event, &LogEvent::kind);
    if (!finding.is_from_entry || lead == finding.events.end()) {
      continue;
    }
    const FindingBuilder builder(finding);
    finding.part = lead->variant;
    const auto damage = std::ranges::find(finding.events, event::file_system_error, &LogEvent::kind);
    if (damage != finding.events.end() && damage != lead && damage->boot == lead->boot) {
      builder.say("The file system on {} reports errors too.", damage->variant);
    }
    if (is_only_a_reset(machine, finding)) {
      builder.say("It came back.").rate(std::min(finding.severity, Severity::warning));
      finding.fix =
          "Read the drive's own log and update its firmware. If it happens again, replace the drive.";
    }
  }
}

}  // namespace topotriage
