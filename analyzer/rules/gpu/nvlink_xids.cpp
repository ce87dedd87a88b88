// NVLink errors as GPUs log them: Xid 74, and 144 to 150.
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "analyzer/rules/core/xid_events.h"
#include "analyzer/rules/gpu/nvlink5.h"
#include "analyzer/rules/gpu/xids.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// "; first on link 1, NETIR_LINK_EVT, subcode 0x21", with as much of it as the line gave.
std::string locate_nvlink_error(const LogEvent& event) {
  std::vector<std::string> parts;
  if (const std::string_view link = logged_detail(event, "link"); parse_integer(link) >= 0) {
    parts.push_back(fmt::format("link {}", *parse_integer(link)));
  }
  if (const std::string_view unit = logged_detail(event, "unit"); !unit.empty()) {
    parts.emplace_back(unit);
  }
  if (const auto subcode = nvlink5_subcode(event); subcode && event.code == 149) {
    parts.push_back(fmt::format("subcode {:#04x}", *subcode));
  }
  return parts.empty() ? "" : fmt::format("; first on {}", fmt::join(parts, ", "));
}

void report_nvlink_xids(const Machine& machine, const Incident& incident, Verdicts& out) {
  const bool is_fatal = out.definition->code == code::nvlink_fatal_error;
  const FindingBuilder finding =
      report_incident(machine, incident, out.definition->severity, out)
          .brief(name_xids(incident))
          .say("NVLink reported a {} error ({}{}).", is_fatal ? "fatal" : "non-fatal", cite_xids(incident),
               locate_nvlink_error(incident.first()));
  if (incident.cards() > 1) {
    finding.say(
        "It reached {} GPUs at once, which points at the fabric or a peer rather than at one of them.",
        incident.cards());
  }
  const std::string_view advice = nvlink5_advice(incident.first());
  if (advice.empty()) {
    return;
  }
  if (is_fatal && !contains(advice, "no reset")) {
    finding.advise(Action::reset_gpu, fmt::format("Drain the GPUs and reset them. {}", advice));
  } else {
    const bool is_about_signal = advice.starts_with("Have the link") || contains(advice, "cables");
    finding.advise(is_about_signal ? Action::inspect_hardware : Action::collect_more, advice);
  }
}

}  // namespace

void check_log_for_nvlink_errors(const Machine& machine, Verdicts& out) {
  const LogEvents events = xids_for_finding(machine, out.definition->code);
  report_each(machine, DeviceRole::gpu, incidents_by_moment(events), report_nvlink_xids, out);
}

}  // namespace topotriage
