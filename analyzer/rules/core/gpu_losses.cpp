#include "analyzer/rules/core/gpu_losses.h"

#include <algorithm>
#include <iterator>

#include "analyzer/rules/core/xid_events.h"

namespace topotriage {
namespace {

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

}  // namespace

LogEvents gpu_losses(const Machine& machine) {
  LogEvents losses = xids_numbered(machine, 79);
  std::ranges::copy(machine.timeline.of_kind("off-bus"), std::back_inserter(losses));
  return losses;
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

LogEvents without_lost_gpus(const Machine& machine, LogEvents events) {
  const LogEvents taken = link_events_of_losses(machine, gpu_losses(machine));
  std::erase_if(events, [&](const LogEvent* event) { return std::ranges::binary_search(taken, event); });
  return events;
}

}  // namespace topotriage
