#include "analyzer/rules/core/gpu_losses.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "analyzer/rules/core/neighbours.h"
#include "analyzer/rules/core/xid_events.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// With no tree, a port that fails in the same minute and could be above the GPU is taken to be.
bool is_part_of_loss(const Machine& machine, const LogEvent& event, const LogEvent& loss) {
  if (!event.device || !loss.device || event.boot != loss.boot || event.variant == "corrected") {
    return false;
  }
  if (event.device->function_zero() == loss.device->function_zero()) {
    return event.kind == event::inaccessible || are_close_in_time(event, loss, 600);
  }
  const std::optional<bool> is_its_port = is_below_port(machine, *loss.device, *event.device);
  return is_its_port != false && are_close_in_time(event, loss, is_its_port ? 600 : 60);
}

}  // namespace

LogEvents gpu_losses(const Machine& machine) {
  LogEvents losses = xids_numbered(machine, 79);
  std::ranges::copy(machine.timeline.of_kind(event::off_bus), std::back_inserter(losses));
  return losses;
}

std::map<const LogEvent*, LogEvents> link_events_by_loss(const Machine& machine) {
  constexpr size_t most_losses_below_a_port = 64;
  Neighbours<const LogEvent*> losses;
  for (const LogEvent* loss : gpu_losses(machine)) {
    if (loss->device) {
      losses.add(*loss->device, loss);
    }
  }
  std::map<const LogEvent*, LogEvents> by_loss;
  for (const LogEvent* event : machine.timeline.of_kinds(
           {event::link_down, event::dpc, event::aer_uncorrected, event::aer_message, event::inaccessible})) {
    for (const LogEvent* loss :
         event->device ? losses.around(*event->device, most_losses_below_a_port) : LogEvents()) {
      if (is_part_of_loss(machine, *event, *loss)) {
        by_loss[loss].push_back(event);
      }
    }
  }
  return by_loss;
}

LogEvents without_lost_gpus(const Machine& machine, LogEvents events) {
  std::set<const LogEvent*> taken;
  for (const auto& [loss, link_events] : link_events_by_loss(machine)) {
    taken.insert(link_events.begin(), link_events.end());
  }
  std::erase_if(events, [&](const LogEvent* event) { return taken.contains(event); });
  return events;
}

}  // namespace topotriage
