// What mlxlink and ethtool show of a port's signal and of its transceiver.
#include <algorithm>

#include "analyzer/rules/nic/link_status.h"
#include "analyzer/rules/nic/port_wording.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// Reasons to doubt a port, each a clause with its line.
using PortSigns = std::vector<Seen<std::string>>;

PortGroup ports_of_host(const Machine& machine) {
  PortGroup ports;
  for (const PortGroup& group : group_like_ports(machine)) {
    ports.insert(ports.end(), group.begin(), group.end());
  }
  return ports;
}

void add_status_sign(const RdmaPort& port, PortSigns& signs) {
  signs.push_back({fmt::format("its status is {}", quote_status(port)), port.readings.status->evidence});
}

FindingBuilder report_signs(const Machine& machine, const RdmaPort& port, std::string_view trouble,
                            const PortSigns& signs, Verdicts& out) {
  const FindingBuilder finding = fail_port(port, out);
  std::vector<std::string> clauses;
  for (const auto& [clause, evidence] : signs) {
    clauses.push_back(clause);
    finding.cite(evidence);
  }
  finding.say("{} {}: {}.", name_ports({&port}), trouble, list_in_words(clauses, 4));
  say_where_port_is(machine, port, finding);
  return finding;
}

// From HDR on, InfiniBand sends a damaged block again, so only what is left after that reaches the traffic.
const Fact<double>& error_rate_of_traffic(const RdmaPort& port) {
  constexpr double hdr_lane = 50;
  const PortRecord& readings = port.readings;
  const bool is_before_hdr = port.rate && readings.lanes && port.rate->value < hdr_lane * *readings.lanes;
  const bool retransmits = readings.link_layer != "Ethernet" && !is_before_hdr;
  return readings.symbol_error_rate && (retransmits || !readings.effective_error_rate)
             ? readings.symbol_error_rate
             : readings.effective_error_rate;
}

// Errors before correction are normal in their billions, until they near what the code can repair.
void add_error_rate_signs(const RdmaPort& port, PortSigns& signs) {
  constexpr double limit_after_correction = 1e-12;
  constexpr double limit_before_correction = 1e-4;
  if (const Fact<double>& rate = error_rate_of_traffic(port); rate && rate->value > limit_after_correction) {
    signs.push_back(
        {fmt::format("its bit error rate after correction is {:.0e} (the limit is 1e-12)", rate->value),
         rate->evidence});
  }
  if (const Fact<double>& raw = port.readings.raw_error_rate; raw && raw->value >= limit_before_correction) {
    signs.push_back(
        {fmt::format("its raw bit error rate of {:.0e} is about all that FEC can repair", raw->value),
         raw->evidence});
  }
}

// A dark lane is unused if the link is up, and says only that the far end is off if it is down.
void add_light_sign(const RdmaPort& port, const ModuleReading& reading, PortSigns& signs) {
  constexpr double no_light = -30;
  const bool is_received = reading.kind == ModuleReading::Kind::receive_power;
  const size_t lanes = port.is_up() && port.readings.lanes > 0
                           ? std::min(reading.values.size(), static_cast<size_t>(*port.readings.lanes))
                           : reading.values.size();
  const bool is_all_dark = std::ranges::max(reading.values) <= no_light;
  for (size_t lane = 0; lane < lanes; ++lane) {
    const double power = reading.values[lane];
    const bool is_excused = power <= no_light && (port.is_up() || (port.is_down() && is_all_dark));
    if (!is_excused && (power < reading.low || power > reading.high)) {
      signs.push_back({fmt::format("lane {} {} {} dBm, outside the module's {} to {}", lane + 1,
                                   is_received ? "receives" : "sends", power, reading.low, reading.high),
                       reading.evidence});
      return;
    }
  }
}

PortSigns find_signal_signs(const RdmaPort& port) {
  PortSigns signs;
  if (const LinkTrouble trouble = trouble_of(port);
      trouble == LinkTrouble::bad_signal || trouble == LinkTrouble::bad_module) {
    add_status_sign(port, signs);
  }
  if (!port.is_down()) {
    add_error_rate_signs(port, signs);
  }
  for (const ModuleReading& reading : port.readings.cable.readings) {
    if (reading.kind != ModuleReading::Kind::temperature) {
      add_light_sign(port, reading, signs);
    }
  }
  return signs;
}

}  // namespace

void check_port_signals(const Machine& machine, Verdicts& out) {
  for (const RdmaPort* port : ports_of_host(machine)) {
    const PortSigns signs = find_signal_signs(*port);
    if (!signs.empty()) {
      const bool is_module = trouble_of(*port) == LinkTrouble::bad_module;
      const FindingBuilder finding =
          report_signs(machine, *port, is_module ? "cannot use its cable or module" : "has a poor signal",
                       signs, out)
              .rate(port->is_down() ? Severity::error : Severity::warning);
      suggest_link_query(*port, finding);
    } else if (!port->is_down() && error_rate_of_traffic(*port)) {
      out.pass();
      if (port->readings.raw_error_rate && port->readings.raw_error_rate->value > 1e-15) {
        out.harmless("raw bit errors are counted before error correction, and every fast link has them");
      }
    }
  }
}

void check_module_heat(const Machine& machine, Verdicts& out) {
  for (const RdmaPort* port : ports_of_host(machine)) {
    PortSigns signs;
    if (trouble_of(*port) == LinkTrouble::heat) {
      add_status_sign(*port, signs);
    }
    for (const ModuleReading& reading : port->readings.cable.readings) {
      if (reading.kind == ModuleReading::Kind::temperature && reading.values.front() >= reading.high) {
        signs.push_back(
            {fmt::format("it is at {} C, and its limit is {} C", reading.values.front(), reading.high),
             reading.evidence});
      }
    }
    if (!signs.empty()) {
      report_signs(machine, *port, "has a transceiver module that is too hot", signs, out)
          .mark(event::nic_module_hot)
          .advise(
              Action::inspect_hardware,
              "Check the fans and the airflow over the cage, and that the module's heat sink suits it. Over "
              "a short distance, passive copper makes far less heat than optics.");
    }
  }
}

void check_unknown_link_statuses(const Machine& machine, Verdicts& out) {
  for (const RdmaPort* port : ports_of_host(machine)) {
    if (!port->is_down() && trouble_of(*port) == LinkTrouble::unknown) {
      fail_port(*port, out)
          .say("{} has a status that no rule knows: {}.", name_ports({port}), quote_status(*port))
          .cite(port->readings.status->evidence)
          .advise(Action::collect_more, "Look the status up in the manual of the adapter's firmware tools.");
    }
  }
}

void check_module_power(const Machine& machine, Verdicts& out) {
  for (const RdmaPort* port : ports_of_host(machine)) {
    if (trouble_of(*port) == LinkTrouble::power) {
      PortSigns signs;
      add_status_sign(*port, signs);
      report_signs(machine, *port, "gets too little power from its slot for its module", signs, out)
          .advise(Action::inspect_hardware,
                  "Move the card to a 75 W slot, or use a copper cable or a module that needs less power.");
    }
  }
}

}  // namespace topotriage
