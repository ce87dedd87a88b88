// Links that the kernel log shows going down after they were up.
#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/nic/port_wording.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// The drops of one port in one boot.
struct LinkDrops {
  const LogEvent* down = nullptr;
  const LogEvent* back = nullptr;

  bool flaps() const { return !logged_detail(*down, "flaps").empty(); }
  std::string name() const { return std::string(logged_detail(*down, "link")); }
};

// Of each port, the last boot in which it flapped, or else the last in which it dropped.
std::vector<LinkDrops> find_link_drops(const Machine& machine) {
  std::map<std::pair<std::optional<Address>, std::string>, LinkDrops> links;
  for (const LogEvent* down : machine.timeline.of_kind(event::nic_link_drop)) {
    LinkDrops& known = links[{down->device, down->variant}];
    if (const LinkDrops drops{down}; known.down == nullptr || drops.flaps() || !known.flaps()) {
      known = drops;
    }
  }
  for (const LogEvent* back : machine.timeline.of_kind(event::nic_link_back)) {
    const auto known = links.find({back->device, back->variant});
    if (known != links.end() && known->second.down->boot == back->boot) {
      known->second.back = back;
    }
  }
  std::vector<LinkDrops> all;
  all.reserve(links.size());
  for (const auto& [port, drops] : links) {
    all.push_back(drops);
  }
  return all;
}

const RdmaPort* port_at(const Machine& machine, std::optional<Address> address) {
  const auto found = std::ranges::find(machine.rdma_ports, address, &RdmaPort::address);
  return address && found != machine.rdma_ports.end() ? &*found : nullptr;
}

bool stays_down(const Machine& machine, const LinkDrops& drops) {
  if (const RdmaPort* port = port_at(machine, drops.down->device); port != nullptr && port->is_active) {
    return drops.down->boot == 0 && port->is_down();
  }
  return drops.down->boot == 0 && (drops.back == nullptr || comes_after(drops.down->last, drops.back->last));
}

// No cable reaches two cards.
bool fell_with_another_card(const LinkDrops& drops, const std::vector<LinkDrops>& all) {
  constexpr double one_moment = 5;
  const auto is_near = [](const Origin& one, const Origin& other) {
    const std::optional<double> gap = seconds_between(one.when, other.when);
    return gap && std::abs(*gap) <= one_moment;
  };
  const LogEvent& down = *drops.down;
  return down.device && std::ranges::any_of(all, [&](const LinkDrops& others) {
           const LogEvent& other = *others.down;
           return other.device && other.device->function_zero() != down.device->function_zero() &&
                  other.boot == down.boot && other.count == down.count && is_near(down.first, other.first) &&
                  is_near(down.last, other.last);
         });
}

// " in 7 seconds"
std::string span_of_drops(const LogEvent& down) {
  constexpr double minute = 60;
  constexpr double hour = 3600;
  const double seconds = seconds_between(down.first.when, down.last.when).value_or(0);
  if (seconds < 2) {
    return {};
  }
  if (seconds < 2 * minute) {
    return fmt::format(" in {:.0f} seconds", seconds);
  }
  return seconds < 2 * hour ? fmt::format(" in {:.0f} minutes", seconds / minute)
                            : fmt::format(" in {:.0f} hours", seconds / hour);
}

FindingBuilder report_drops(const Machine& machine, const LinkDrops& drops, Severity severity,
                            Verdicts& out) {
  Incident incident{.events = {drops.down}};
  if (drops.down->device) {
    incident.devices.push_back(*drops.down->device);
  }
  const FindingBuilder finding = report_incident(machine, incident, severity, out);
  if (drops.back != nullptr) {
    finding.cite(drops.back->last.evidence);
  }
  return finding;
}

void locate_link(const Machine& machine, const LinkDrops& drops, FindingBuilder finding) {
  const std::optional<Address> device = drops.down->device;
  if (const RdmaPort* port = port_at(machine, device)) {
    say_where_port_is(machine, *port, finding);
  } else {
    say_where_adapter_is(machine, device, drops.name(), finding);
  }
  if (device) {
    finding.run(fmt::format("sudo mlxlink -d {} -m -c", *device));
  }
}

void report_shared_drops(const Machine& machine, const std::vector<LinkDrops>& shared, Verdicts& out) {
  Incident incident;
  for (const LinkDrops& drops : shared) {
    incident.devices.push_back(*drops.down->device);
    incident.events.push_back(drops.down);
  }
  report_incident(machine, incident, Severity::info, out)
      .say("{} ports on different cards lost their links at the same moments, {} times.", shared.size(),
           shared.front().down->count)
      .say("That is a switch or the driver restarting, not a cable.")
      .advise(Action::collect_more, "If nobody restarted either, read the switch's log.");
}

}  // namespace

void check_link_flaps(const Machine& machine, Verdicts& out) {
  std::vector<LinkDrops> flapping = find_link_drops(machine);
  std::erase_if(flapping, [](const LinkDrops& drops) { return !drops.flaps(); });
  std::vector<LinkDrops> shared;
  for (const LinkDrops& drops : flapping) {
    if (fell_with_another_card(drops, flapping)) {
      shared.push_back(drops);
      continue;
    }
    const bool is_down = stays_down(machine, drops);
    const FindingBuilder finding =
        report_drops(machine, drops, is_down ? Severity::error : Severity::warning, out)
            .say("The link of {} went down {} times{}{}.", drops.name(), drops.down->count,
                 span_of_drops(*drops.down), is_down ? ", and is not seen to come back after the last" : "")
            .brief("a flapping link");
    locate_link(machine, drops, finding);
  }
  if (!shared.empty()) {
    report_shared_drops(machine, shared, out);
  }
}

// Where a listing shows the port, that decides.
void check_lost_links(const Machine& machine, Verdicts& out) {
  for (const LinkDrops& drops : find_link_drops(machine)) {
    const std::optional<Address> device = drops.down->device;
    const RdmaPort* port = port_at(machine, device);
    if (drops.flaps() || (port != nullptr && port->is_active) || !stays_down(machine, drops)) {
      continue;
    }
    const bool is_rail = !gpus_served(machine, device, drops.name()).empty();
    const FindingBuilder finding =
        report_drops(machine, drops, is_rail ? Severity::warning : Severity::info, out)
            .say("The link of {} went down, and the log does not show it coming back.", drops.name())
            .brief("a lost link");
    locate_link(machine, drops, finding);
  }
}

}  // namespace topotriage
