// A GPU that leaves the bus, together with what its link logged at that moment.
#include <algorithm>

#include "analyzer/rules/core/gpu_losses.h"
#include "analyzer/rules/core/xid_events.h"

namespace topotriage {
namespace {

std::string describe_link_at_loss(const LogEvents& link_events) {
  for (const LogEvent* event : link_events) {
    if (event->kind == "link-down") {
      return fmt::format("The link went down at port {}.", *event->device);
    }
    if (event->kind != "inaccessible") {
      return fmt::format("An uncorrected PCIe error was reported by {}.", *event->device);
    }
  }
  return "";
}

void report_gpu_loss(const Machine& machine, const Incident& loss, Verdicts& out) {
  const LogEvents link_events = link_events_of_losses(machine, loss.events);
  const bool has_xid = loss.find("xid") != nullptr;

  // The driver says it twice, and the Xid is the line that people know.
  Incident shown = loss;
  if (has_xid) {
    std::erase_if(shown.events, [](const LogEvent* event) { return event->kind != "xid"; });
  }
  std::ranges::copy(link_events, std::back_inserter(shown.events));

  const FindingBuilder finding =
      report_incident(machine, shown, Severity::error, out).brief(name_xids(shown));
  const std::string source = has_xid ? fmt::format(" ({})", cite_xids(shown)) : "";
  if (loss.cards() > 1) {
    finding.say(
        "{} GPUs fell off the bus together{}, which points at something that they share: power, cooling or a "
        "PCIe switch.",
        loss.cards(), source);
  } else {
    finding.say("The GPU fell off the bus{}.", source);
  }
  finding.say("{}", describe_link_at_loss(link_events));
  if (loss.has_recurred()) {
    constexpr std::string_view service =
        "It has recurred, so have the GPU, its riser and its power feed serviced.";
    if (finding.finding().is_history) {
      finding.advise(Action::inspect_hardware, service);
    } else {
      finding.advise(Action::power_cycle, fmt::format("Power-cycle the node. {}", service));
    }
  }
}

}  // namespace

void check_log_for_lost_gpus(const Machine& machine, Verdicts& out) {
  report_each(machine, DeviceRole::gpu, incidents_by_moment(gpu_losses(machine)), report_gpu_loss, out);
}

}  // namespace topotriage
