// Error counters of this host's ports, and of the fabric's.
#include <algorithm>
#include <array>
#include <set>

#include "analyzer/rules/nic/port_wording.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct CounterLimit {
  std::string_view counter;
  uint64_t limit;
  uint64_t sticks_at = 0;  // in InfiniBand's narrow registers
};

// Counters run from boot, and a cable that is plugged in or a switch that restarts adds a few.
constexpr std::array<CounterLimit, 13> counter_limits = {{
    {"link_downed", 5, 255},
    {"link_error_recovery", 10, 255},
    {"symbol_error", 100, 65535},
    {"port_rcv_errors", 100, 65535},
    {"local_link_integrity_errors", 1, 15},
    {"excessive_buffer_overrun_errors", 1, 15},
    {"link_down_events_phy", 5},
    {"rx_crc_errors_phy", 100},
    {"rx_symbol_err_phy", 100},
    {"rx_pcs_symbol_err_phy", 100},
    {"module_bad_shorted", 1},
    {"module_bus_stuck", 1},
    {"module_high_temp", 1},
}};

constexpr std::array<std::string_view, 8> congestion_counters = {"port_xmit_discards",
                                                                 "port_xmit_wait",
                                                                 "port_rcv_switch_relay_errors",
                                                                 "port_rcv_remote_physical_errors",
                                                                 "rx_discards_phy",
                                                                 "rx_out_of_buffer",
                                                                 "rx_pause_ctrl_phy",
                                                                 "tx_pause_ctrl_phy"};

uint64_t counter_of(const RdmaPort& port, std::string_view counter) {
  const auto found = port.readings.counters.find(std::string(counter));
  return found == port.readings.counters.end() ? 0 : found->second.value;
}

// Drops that all ports share are the switch's restarts.
uint64_t shared_drops(const PortGroup& group) {
  std::vector<uint64_t> counts;
  for (const RdmaPort* port : group) {
    if (port->is_up()) {
      counts.push_back(std::max(counter_of(*port, "link_downed"), counter_of(*port, "link_down_events_phy")));
    }
  }
  return counts.size() > 1 ? std::ranges::min(counts) : 0;
}

struct HighCounters {
  std::vector<std::string> counts;
  std::vector<Evidence> evidence;
};

HighCounters find_high_counters(const RdmaPort& port, uint64_t excused_drops) {
  HighCounters high;
  for (const auto& [counter, limit, sticks_at] : counter_limits) {
    const uint64_t count = counter_of(port, counter);
    if (count >= limit && count - limit >= (counter.starts_with("link_down") ? excused_drops : 0)) {
      high.counts.push_back(fmt::format("{} {}{}", counter, count == sticks_at ? "at least " : "", count));
      high.evidence.push_back(port.readings.counters.at(std::string(counter)).evidence);
    }
  }
  return high;
}

void judge_port_counters(const Machine& machine, const RdmaPort& port, uint64_t excused_drops,
                         Verdicts& out) {
  const HighCounters high = find_high_counters(port, excused_drops);
  if (high.counts.empty()) {
    out.pass();
    return;
  }
  const std::optional<double> minutes = port.readings.minutes_counted;
  const FindingBuilder finding =
      fail_port(port, out)
          .say("{} has high error counters: {}{}.", name_ports({&port}), list_in_words(high.counts),
               minutes ? fmt::format(", in {} minutes", *minutes) : "")
          .brief("link errors")
          .cite(high.evidence);
  say_where_port_is(machine, port, finding);
  suggest_link_query(port, finding);
}

// A fabric has thousands of ports, so they share one finding. A switch's sum counts only without its rows.
void judge_fabric_counters(const PortGroup& ports, Verdicts& out) {
  std::set<std::string_view> with_rows;
  for (const RdmaPort* port : ports) {
    if (port->number != all_ports_of_switch) {
      with_rows.insert(port->adapter);
    }
  }
  HighCounters rows;
  HighCounters sums;
  for (const RdmaPort* port : ports) {
    const bool is_sum = port->number == all_ports_of_switch;
    const HighCounters high = find_high_counters(*port, 0);
    if (high.counts.empty()) {
      out.pass();
    } else if (!is_sum || !with_rows.contains(port->adapter)) {
      HighCounters& list = is_sum ? sums : rows;
      list.counts.push_back(
          fmt::format("{} ({})", is_sum ? port->adapter : port->label(), list_in_words(high.counts)));
      list.evidence.insert(list.evidence.end(), high.evidence.begin(), high.evidence.end());
    }
  }
  constexpr size_t most_named = 4;
  if (!rows.counts.empty()) {
    out.fail(Subject::host(), rows.counts.size())
        .say("Error counters are high on {}.", list_in_words(rows.counts, most_named))
        .say("Such a port may be a switch's, and not this host's.")
        .brief("link errors")
        .cite(rows.evidence);
  }
  if (!sums.counts.empty()) {
    out.skip(missing::switch_port_counters, sums.counts.size());
    out.fail(Subject::host())
        .say("Error counters are high in the sum over all ports of {}.",
             list_in_words(sums.counts, most_named))
        .say("The sum does not show whether one link has them all.")
        .cite(sums.evidence)
        .rate(Severity::info)
        .advise(Action::collect_more, "Send the rows of the single ports too.");
  }
}

bool shows_congestion(const RdmaPort& port) {
  return port.tool != PortTool::sysfs && std::ranges::any_of(congestion_counters, [&](std::string_view name) {
           return counter_of(port, name) > 0;
         });
}

}  // namespace

void check_port_counters(const Machine& machine, Verdicts& out) {
  const auto has_counters = [](const RdmaPort& port) { return !port.readings.counters.empty(); };
  for (const PortGroup& group : readable_groups(machine, has_counters, missing::port_counters, out)) {
    const uint64_t excused_drops = shared_drops(group);
    for (const RdmaPort* port : group) {
      judge_port_counters(machine, *port, excused_drops, out);
    }
  }
  PortGroup of_fabric;
  for (const RdmaPort& port : machine.rdma_ports) {
    if (port.tool == PortTool::fabric) {
      of_fabric.push_back(&port);
    }
  }
  judge_fabric_counters(of_fabric, out);
  if (std::ranges::any_of(machine.rdma_ports, shows_congestion)) {
    out.harmless("a port's discards, waits and pauses come from congestion or routing, not from a bad cable");
  }
}

}  // namespace topotriage
