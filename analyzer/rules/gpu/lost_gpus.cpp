// A GPU that leaves the bus, together with what its link logged at that moment.
#include <algorithm>
#include <set>

#include "analyzer/rules/core/gpu_losses.h"
#include "analyzer/rules/core/xid_events.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

std::string describe_link_at_loss(const LogEvents& link_events) {
  for (const LogEvent* event : link_events) {
    if (event->kind == event::link_down) {
      return fmt::format("The link went down at port {}.", *event->device);
    }
    if (event->kind != event::inaccessible) {
      return fmt::format("An uncorrected PCIe error was reported by {}.", *event->device);
    }
  }
  return "";
}

void report_gpu_loss(const Machine& machine, const Incident& loss, const LogEvents& link_events,
                     Verdicts& out) {
  const bool has_xid = loss.find(event::xid) != nullptr;

  // The driver says it twice, and the Xid is the line that people know.
  Incident shown = loss;
  if (has_xid) {
    std::erase_if(shown.events, [](const LogEvent* event) { return event->kind != event::xid; });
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
  const std::vector<Incident> incidents = incidents_by_moment(gpu_losses(machine));
  std::map<const LogEvent*, LogEvents> by_loss = link_events_by_loss(machine);
  for (const Incident& incident : incidents) {
    std::set<const LogEvent*> link_events;
    for (const LogEvent* loss : incident.events) {
      link_events.insert(by_loss[loss].begin(), by_loss[loss].end());
    }
    report_gpu_loss(machine, incident, {link_events.begin(), link_events.end()}, out);
  }
  if (incidents.empty()) {
    pass_on_quiet_log(machine, DeviceRole::gpu, out);
  }
}

}  // namespace topotriage
