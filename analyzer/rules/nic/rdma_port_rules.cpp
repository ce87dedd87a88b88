// InfiniBand and RoCE ports: state, rate, error counters and firmware.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/nic/port_siblings.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string port_name(const RdmaPort& port) {
  return fmt::format("{} port {}", port.adapter, port.number);
}

Subject port_subject(const RdmaPort& port) {
  return Subject::port(port.address, port.adapter, port.number);
}

std::string link_query_command(const RdmaPort& port) {
  return fmt::format("sudo mlxlink -d {} -p {} -m -c", shell_word(port.adapter), port.number);
}

// The ports that show what a check needs, in groups. The rest are skipped.
std::vector<PortGroup> readable_groups(const Machine& machine,
                                       const std::function<bool(const RdmaPort&)>& is_readable,
                                       const Missing& reason, Verdicts& out) {
  const bool has_no_nic = machine.pci.is_complete && machine.nic_boards.empty();
  if (machine.rdma_ports.empty() && !has_no_nic) {
    out.skip(reason);
  }
  std::vector<PortGroup> groups = group_like_ports(machine);
  for (PortGroup& group : groups) {
    if (const size_t unread =
            std::erase_if(group, [&](const RdmaPort* port) { return !is_readable(*port); })) {
      out.skip(reason, unread);
    }
  }
  std::erase_if(groups, [](const PortGroup& group) { return group.empty(); });
  return groups;
}

bool is_port_active(const RdmaPort& port) {
  return port.is_active && port.is_active->value;
}

// A link that has trained has a cable in it, so somebody meant it to work.
bool waits_for_subnet_manager(const RdmaPort& port) {
  const auto& state = port.readings.state;
  return state && (state->value == "init" || state->value == "armed");
}

void report_down_port(const RdmaPort& port, bool is_rail, Verdicts& out) {
  const FindingBuilder finding = out.fail(port_subject(port));
  const Fact<std::string>& physical = port.readings.physical_state;
  for (const Fact<std::string>& reading : {port.readings.state, physical}) {
    if (reading) {
      finding.cite(reading->evidence);
    }
  }
  if (waits_for_subnet_manager(port)) {
    finding.say("{} has a link, but no subnet manager has activated it.", port_name(port))
        .advise(Action::restart_service,
                "Start a subnet manager on this fabric if none runs, and check that it accepts the port.")
        .run(fmt::format("sudo sminfo -C {} -P {}", shell_word(port.adapter), port.number));
    return;
  }
  finding
      .say("{} is down{}, while {} are up.", port_name(port), physical ? " (" + physical->value + ")" : "",
           is_rail ? "the ports that serve most other GPUs" : "all other ports of its kind")
      .rate(is_rail ? Severity::error : Severity::warning)
      .run(link_query_command(port));
}

double rate_of(const RdmaPort* port) {
  return port->rate ? port->rate->value : 0;
}

struct CounterLimit {
  std::string_view counter;
  uint64_t limit;
};

// Counters run from boot, and a cable that is plugged in or a switch that restarts adds a few.
constexpr std::array<CounterLimit, 6> counter_limits = {{
    {"link_downed", 5},
    {"link_error_recovery", 10},
    {"symbol_error", 100},
    {"port_rcv_errors", 100},
    {"local_link_integrity_errors", 1},
    {"excessive_buffer_overrun_errors", 1},
}};

uint64_t counter_of(const RdmaPort& port, std::string_view counter) {
  const auto found = port.readings.counters.find(std::string(counter));
  return found == port.readings.counters.end() ? 0 : found->second.value;
}

// Drops that all ports share are the switch's restarts.
uint64_t shared_count(const PortGroup& group, std::string_view counter) {
  std::vector<uint64_t> counts;
  for (const RdmaPort* port : group) {
    if (is_port_active(*port)) {
      counts.push_back(counter_of(*port, counter));
    }
  }
  return counter == "link_downed" && counts.size() > 1 ? std::ranges::min(counts) : 0;
}

void judge_port_counters(const RdmaPort& port, const PortGroup& group, Verdicts& out) {
  std::vector<std::string> counts;
  std::vector<Evidence> evidence;
  for (const auto& [counter, limit] : counter_limits) {
    const uint64_t count = counter_of(port, counter);
    if (count >= limit && count - limit >= shared_count(group, counter)) {
      counts.push_back(fmt::format("{} {}", counter, count));
      evidence.push_back(port.readings.counters.at(std::string(counter)).evidence);
    }
  }
  if (counts.empty()) {
    out.pass();
    return;
  }
  out.fail(port_subject(port))
      .say("{} has high error counters: {}.", port_name(port), list_in_words(counts))
      .cite(evidence)
      .run(link_query_command(port));
}

void judge_firmware(const PortGroup& group, Verdicts& out) {
  std::map<std::string, PortGroup> versions;
  for (const RdmaPort* port : group) {
    versions[port->firmware ? port->firmware->value : ""].push_back(port);
  }
  if (versions.size() == 1) {
    out.pass(group.size());
    return;
  }
  const auto usual =
      std::ranges::max_element(versions, {}, [](const auto& entry) { return entry.second.size(); });
  std::vector<Address> devices;
  std::vector<Evidence> evidence;
  std::set<std::string> others;
  for (const RdmaPort* port : group) {
    if (port->firmware && port->firmware->value != usual->first) {
      others.insert(fmt::format("{} has {}", port->adapter, port->firmware->value));
      evidence.push_back(port->firmware->evidence);
      if (port->address) {
        devices.push_back(*port->address);
      }
    }
  }
  const FindingBuilder finding =
      out.fail(devices, others.size())
          .cite(evidence)
          .say("Firmware differs: {}, while the other adapters of this kind have {}.",
               list_in_words({others.begin(), others.end()}, 4), usual->first);
  // One chip comes on many boards, each with its own firmware, and ibstat does not show the board.
  if (!group[0]->board_id && (others.size() > 1 || group.size() < 4)) {
    finding.rate(Severity::info);
  }
}

}  // namespace

void check_ports_are_up(const Machine& machine, Verdicts& out) {
  std::vector<std::string> spare;
  const auto has_state = [](const RdmaPort& port) { return port.is_active.has_value(); };
  for (const PortGroup& group : readable_groups(machine, has_state, missing::rdma_ports, out)) {
    const OddPorts odd = find_odd_ports(machine, group, is_port_active);
    const bool is_any_up =
        std::ranges::any_of(group, [](const RdmaPort* port) { return is_port_active(*port); });
    for (const RdmaPort* port : group) {
      if (is_port_active(*port)) {
        out.pass();
      } else if (waits_for_subnet_manager(*port) || std::ranges::count(odd.ports, port) > 0) {
        report_down_port(*port, odd.are_rails, out);
      } else if (is_any_up) {
        spare.push_back(port->adapter);
      } else {
        out.skip(missing::port_cabling);
      }
    }
  }
  if (!spare.empty()) {
    out.harmless(fmt::format("{} down, with no sign of being in use: {}",
                             count_of(spare.size(), "RDMA port is", "RDMA ports are"), list_in_words(spare)));
  }
}

void check_port_rates(const Machine& machine, Verdicts& out) {
  const auto has_rate = [](const RdmaPort& port) { return port.is_active && port.rate; };
  for (PortGroup group : readable_groups(machine, has_rate, missing::rdma_ports, out)) {
    // A port that is down shows a default rate.
    std::erase_if(group, [](const RdmaPort* port) { return !is_port_active(*port); });
    if (group.size() < 2) {
      continue;
    }
    const double best = rate_of(std::ranges::max(group, {}, rate_of));
    const auto is_at_best = [&](const RdmaPort& port) { return rate_of(&port) >= best; };
    const OddPorts odd = find_odd_ports(machine, group, is_at_best);
    for (const RdmaPort* port : group) {
      if (is_at_best(*port)) {
        out.pass();
      } else if (port->rate && std::ranges::count(odd.ports, port) > 0) {
        out.fail(port_subject(*port))
            .say("{} runs at {} Gb/s; the other ports of its kind run at {} Gb/s.", port_name(*port),
                 rate_of(port), best)
            .cite(port->rate->evidence)
            .run(link_query_command(*port));
      } else {
        out.skip(missing::port_cabling);
      }
    }
  }
}

void check_port_counters(const Machine& machine, Verdicts& out) {
  const auto has_counters = [](const RdmaPort& port) { return !port.readings.counters.empty(); };
  for (const PortGroup& group : readable_groups(machine, has_counters, missing::port_counters, out)) {
    for (const RdmaPort* port : group) {
      judge_port_counters(*port, group, out);
    }
  }
}

void check_firmware_matches(const Machine& machine, Verdicts& out) {
  const auto has_firmware = [](const RdmaPort& port) {
    return port.firmware && (port.chip || port.board_id);
  };
  for (const PortGroup& group : readable_groups(machine, has_firmware, missing::rdma_ports, out)) {
    if (group.size() > 1) {
      judge_firmware(group, out);
    }
  }
}

}  // namespace topotriage
