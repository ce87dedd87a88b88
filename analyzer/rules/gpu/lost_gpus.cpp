// A GPU that leaves the bus, together with what its link logged at that moment.
#include "analyzer/rules/gpu/lost_gpus.h"

#include <algorithm>

#include "analyzer/rules/gpu/xid_events.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

LogEvents gpu_losses(const Machine& machine) {
  LogEvents losses = xids_for_finding(machine, code::gpu_off_bus);
  std::ranges::copy(machine.timeline.of_kind("off-bus"), std::back_inserter(losses));
  return losses;
}

// With no tree, a port that fails in the same minute and could be above the GPU is taken to be.
bool is_part_of_loss(const Machine& machine, const LogEvent& event, const LogEvent& loss) {
  if (!event.device || !loss.device || event.boot != loss.boot || event.variant == "corrected") {
    return false;
  }
  if (event.device->function_zero() == loss.device->function_zero()) {
    return event.kind == "inaccessible" || are_close_in_time(event, loss, 600);
  }
  const std::optional<bool> is_its_port = is_below_port(machine, *loss.device, *event.device);
  return is_its_port != false && are_close_in_time(event, loss, is_its_port ? 600 : 60);
}

LogEvents link_events_of_losses(const Machine& machine, const LogEvents& losses) {
  LogEvents events =
      machine.timeline.of_kinds({"link-down", "dpc", "aer-uncorrected", "aer-message", "inaccessible"});
  std::erase_if(events, [&](const LogEvent* event) {
    return std::ranges::none_of(
        losses, [&](const LogEvent* loss) { return is_part_of_loss(machine, *event, *loss); });
  });
  return events;
}

std::string describe_link_at_loss(const LogEvents& link_events) {
  for (const LogEvent* event : link_events) {
    if (event->kind == "link-down") {
      return fmt::format(" The link went down at port {}.", *event->device);
    }
    if (event->kind != "inaccessible") {
      return fmt::format(" An uncorrected PCIe error was reported by {}.", *event->device);
    }
  }
  return "";
}

Finding describe_gpu_loss(const Machine& machine, const Incident& loss) {
  const LogEvents link_events = link_events_of_losses(machine, loss.events);
  const bool has_xid = loss.find("xid") != nullptr;

  // The driver says it twice, and the Xid is the line that people know.
  Incident shown = loss;
  if (has_xid) {
    std::erase_if(shown.events, [](const LogEvent* event) { return event->kind != "xid"; });
  }
  std::ranges::copy(link_events, std::back_inserter(shown.events));

  Finding finding = finding_for_xids(machine, shown, Severity::error);
  const std::string source = has_xid ? fmt::format(" ({})", cite_xids(shown)) : "";
  finding.message = loss.cards() > 1
                        ? fmt::format(
                              "{} GPUs fell off the bus together{}, which points at something that they "
                              "share: power, cooling or a PCIe switch.",
                              loss.cards(), source)
                        : fmt::format("The GPU fell off the bus{}.", source);
  finding.message += describe_link_at_loss(link_events);
  if (loss.has_recurred()) {
    finding.fix = fmt::format("{}It has recurred, so have the GPU, its riser and its power feed serviced.",
                              finding.is_history ? "" : "Power-cycle the node. ");
  }
  return finding;
}

}  // namespace

LogEvents without_lost_gpus(const Machine& machine, LogEvents events) {
  const LogEvents taken = link_events_of_losses(machine, gpu_losses(machine));
  std::erase_if(events, [&](const LogEvent* event) { return std::ranges::binary_search(taken, event); });
  return events;
}

void check_log_for_lost_gpus(const Machine& machine, Verdicts& out) {
  const std::vector<Incident> losses = incidents_by_moment(gpu_losses(machine));
  report_from_log(machine, DeviceRole::gpu, describe_incidents(machine, losses, describe_gpu_loss), out);
}

}  // namespace topotriage
