// Ports that run more slowly than they should, and adapters whose firmware differs.
#include <algorithm>
#include <map>
#include <set>

#include "analyzer/rules/nic/link_status.h"
#include "analyzer/rules/nic/port_wording.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

double rate_of(const RdmaPort* port) {
  return port->rate ? port->rate->value : 0;
}

bool is_connectx4_or_later(const RdmaPort& port) {
  constexpr int connectx4_chip = 4115;
  constexpr int connectx4_firmware = 12;
  const std::string chip = port.chip.value_or("");
  if (const auto id = parse_integer(after(chip, "MT")); id && *id < 10000) {
    return *id >= connectx4_chip;
  }
  return port.adapter.starts_with("mlx5") || port.tool == PortTool::mlxlink ||
         (port.firmware && parse_integer(before(port.firmware->value, ".")) >= connectx4_firmware);
}

// A damaged cable negotiates down this far, and nobody runs such an adapter so by choice.
bool has_fallen_to_least(const RdmaPort& port) {
  constexpr double four_sdr_lanes = 10;
  return port.is_up() && port.is_infiniband() && port.rate && is_connectx4_or_later(port) &&
         (port.rate->value <= four_sdr_lanes || port.readings.lanes == 1);
}

bool is_slow_by_itself(const RdmaPort& port) {
  return has_fallen_to_least(port) || (!port.is_down() && trouble_of(port) == LinkTrouble::speed);
}

void report_slow_port(const Machine& machine, const RdmaPort& port, double usual, Verdicts& out) {
  const FindingBuilder finding = fail_port(port, out).brief("a slow port");
  const std::string name = name_ports({&port});
  if (!port.rate) {
    finding.say("{} runs below its speed.", name);
  } else if (usual > port.rate->value) {
    finding.say("{} runs at {} Gb/s; most ports of its kind run at {} Gb/s.", name, port.rate->value, usual);
  } else if (has_fallen_to_least(port)) {
    finding.say(
        "{} runs at only {} Gb/s ({}), to which a link falls back with a damaged or unsuitable cable.", name,
        port.rate->value, port.readings.lanes == 1 ? "one lane" : "SDR");
  } else {
    finding.say("{} runs at {} Gb/s, below its speed.", name, port.rate->value);
  }
  if (port.rate) {
    finding.cite(port.rate->evidence);
  }
  if (trouble_of(port) == LinkTrouble::speed) {
    finding.say("The reason given is {}.", quote_status(port)).cite(port.readings.status->evidence);
  }
  say_where_port_is(machine, port, finding);
  suggest_link_query(port, finding);
}

// The rate that more than half of the ports reach.
double usual_rate(PortGroup group) {
  std::ranges::sort(group, {}, rate_of);
  return rate_of(group[(group.size() - 1) / 2]);
}

// Storage ports are slower than compute ports by design. With no model shown the two mix, and where it is
// shown, the storage cards are those with two ports.
PortGroup find_slow_by_count(const Machine& machine, const PortGroup& group, const PortTest& is_fast) {
  PortGroup slow = find_exceptions(group, is_fast);
  if (slow.size() > 1) {
    std::erase_if(slow, [&](const RdmaPort* port) {
      return !port->chip || has_twin(machine, *port, [](const RdmaPort&) { return true; });
    });
  }
  return slow;
}

void judge_rates(const Machine& machine, const PortGroup& group, Verdicts& out) {
  const double best = rate_of(std::ranges::max(group, {}, rate_of));
  const double usual = usual_rate(group);
  const std::optional<PortGroup> rails =
      find_odd_rails(machine, group, [&](const RdmaPort& port) { return rate_of(&port) >= best; });
  const PortGroup slow = rails ? *rails : find_slow_by_count(machine, group, [&](const RdmaPort& port) {
    return rate_of(&port) >= usual;
  });
  const std::set<const RdmaPort*> is_slow(slow.begin(), slow.end());
  for (const RdmaPort* port : group) {
    if (is_slow.contains(port) || is_slow_by_itself(*port)) {
      report_slow_port(machine, *port, rails ? best : usual, out);
    } else if (rate_of(port) < best) {
      out.skip(missing::port_cabling);
    } else if (group.size() > 1) {
      out.pass();
    }
  }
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

void check_port_rates(const Machine& machine, Verdicts& out) {
  const auto has_rate = [](const RdmaPort& port) {
    return port.is_down() || (port.is_active && port.rate) || is_slow_by_itself(port);
  };
  for (PortGroup group : readable_groups(machine, has_rate, missing::rdma_ports, out)) {
    // A port that is down shows a default rate.
    std::erase_if(group, [](const RdmaPort* port) { return port->is_down(); });
    if (!group.empty()) {
      judge_rates(machine, group, out);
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
