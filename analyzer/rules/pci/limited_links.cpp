// "available PCIe bandwidth, limited by": all that a log says of link widths. The line cannot tell a bad
// link from a slot that is wired narrow, so it raises an alarm only when a card differs from its twins.
#include <algorithm>
#include <map>
#include <set>

#include "analyzer/rules/core/incidents.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

double logged_number(const LogEvent& event, const std::string& name) {
  return parse_leading_number(logged_detail(event, name)).value_or(0);
}

const LoggedDevice& logged_device_or_blank(const Machine& machine, std::optional<Address> address) {
  static const LoggedDevice blank;
  const auto found = address ? machine.timeline.devices.find(*address) : machine.timeline.devices.end();
  return found == machine.timeline.devices.end() ? blank : found->second;
}

// QEMU's ports claim 2.5 GT/s whatever the real link does, and Grace's GPU uplinks are x1 by design.
bool is_limit_by_design(const Machine& machine, const LogEvent& event) {
  const auto vendor =
      logged_device_or_blank(machine, parse_address(logged_detail(event, "link_at"))).vendor_id;
  return machine.host.is_guest == true || vendor == 0x1b36 || vendor == 0x10de;
}

// A listing shows both ends of each link, so with one at hand the log adds nothing.
LogEvents limited_cards(const Machine& machine) {
  LogEvents events = machine.timeline.of_kind(event::link_limited);
  std::erase_if(events, [&](const LogEvent* event) {
    if (event->boot != 0 || !event->device || machine.pci.has_hierarchy ||
        is_limit_by_design(machine, *event)) {
      return true;
    }
    const DeviceRole role = role_of_device(machine, *event->device);
    return role != DeviceRole::gpu && role != DeviceRole::nic && role != DeviceRole::unknown;
  });
  return events;
}

using CardModel = std::pair<std::optional<uint16_t>, std::optional<uint16_t>>;

// For each model, how many more of its cards run without a limit than with one.
std::map<CardModel, int> lead_of_unlimited_cards(const Machine& machine, const LogEvents& limited) {
  std::set<std::optional<Address>> held;
  for (const LogEvent* event : limited) {
    held.insert(event->device);
  }
  std::map<CardModel, int> leads;
  for (const auto& [address, card] : machine.timeline.devices) {
    if (card.device_id && address.function == 0) {
      leads[{card.vendor_id, card.device_id}] += held.contains(address) ? -1 : 1;
    }
  }
  return leads;
}

void report_limited_links(const Machine& machine, bool wants_width, Verdicts& out) {
  const LogEvents limited = limited_cards(machine);
  std::map<CardModel, int> leads = lead_of_unlimited_cards(machine, limited);
  for (const Incident& incident : incidents_by_card(limited)) {
    const LogEvent& event = incident.first();
    const double width = logged_number(event, "width");
    const double speed = logged_number(event, "speed");
    const bool is_narrow = width < logged_number(event, "best_width");

    // An idle GPU lowers its speed, so only a NIC's speed means anything.
    const bool is_nic = logged_detail(event, "driver") == "mlx5_core" ||
                        role_of_device(machine, *event.device) == DeviceRole::nic;
    const bool is_slow = is_nic && speed > 2.5 && speed < logged_number(event, "best_speed");
    if (wants_width ? !is_narrow : (is_narrow || !is_slow)) {
      continue;
    }
    const LoggedDevice& card = logged_device_or_blank(machine, event.device);
    // The ConnectX that manages NVSwitches sits on two lanes by design.
    const bool is_odd = leads[{card.vendor_id, card.device_id}] > 0 && !(is_nic && width == 2);
    const FindingBuilder finding =
        report_incident(machine, incident, is_odd ? Severity::warning : Severity::info, out);
    finding.say("At boot the link at {} held the device to {} GT/s x{}; it can do {} GT/s x{}. {}",
                logged_detail(event, "link_at"), speed, width, logged_number(event, "best_speed"),
                logged_number(event, "best_width"),
                is_odd ? "Most cards of its model have no such limit." : "The slot may be built that way.");
  }
}

}  // namespace

void check_log_for_narrow_links(const Machine& machine, Verdicts& out) {
  report_limited_links(machine, true, out);
}

void check_log_for_slow_links(const Machine& machine, Verdicts& out) {
  report_limited_links(machine, false, out);
}

}  // namespace topotriage
