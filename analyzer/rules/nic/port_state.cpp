// Ports that are down, or that wait for a subnet manager.
#include <algorithm>
#include <set>

#include "analyzer/rules/nic/link_status.h"
#include "analyzer/rules/nic/port_wording.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// A link that has trained has a cable in it, so somebody meant it to work.
bool waits_for_subnet_manager(const RdmaPort& port) {
  const auto& state = port.readings.state;
  return state && (state->value == "init" || state->value == "armed") &&
         port.readings.link_layer != "Ethernet";
}

bool has_link(const RdmaPort& port) {
  return port.is_up() || waits_for_subnet_manager(port);
}

bool is_refused_by_fabric(const RdmaPort& port) {
  const Fact<std::string>& physical = port.readings.physical_state;
  return !has_link(port) && port.is_infiniband() && physical && physical->value == "LinkUp";
}

// A paste may hold the firmware's reason and not the state.
bool shows_state(const RdmaPort& port) {
  const LinkTrouble trouble = trouble_of(port);
  return port.is_active || trouble == LinkTrouble::turned_off || trouble == LinkTrouble::no_partner ||
         trouble == LinkTrouble::unplugged;
}

void cite_state(const PortGroup& ports, FindingBuilder finding) {
  for (const RdmaPort* port : ports) {
    const PortRecord& readings = port->readings;
    if (readings.state) {
      finding.cite(readings.state->evidence);
    }
    if (readings.physical_state && ports.size() == 1) {
      finding.cite(readings.physical_state->evidence);
    }
    if (readings.status) {
      finding.cite(readings.status->evidence);
    }
  }
}

// "mlx5_2 port 1 is down (Polling)"
std::string ports_are_down(const PortGroup& ports) {
  std::set<std::string> states;
  for (const RdmaPort* port : ports) {
    if (port->readings.physical_state) {
      states.insert(port->readings.physical_state->value);
    }
  }
  const std::string listed = list_in_words({states.begin(), states.end()});
  return fmt::format("{} down{}", ports_are(ports), listed.empty() ? "" : " (" + listed + ")");
}

void explain_with_status(const RdmaPort& port, FindingBuilder finding) {
  if (!port.readings.status || port.readings.status->value.opcode == 0) {
    return;
  }
  finding.say("The reason given is {}.", quote_status(port));
  switch (trouble_of(port)) {
    case LinkTrouble::turned_off:
      finding.advise(Action::reconfigure,
                     "The port or its module was turned off by a command. If it should work, bring its "
                     "interface up, or enable it with mlxlink's `-a UP`.");
      break;
    case LinkTrouble::no_partner:
    case LinkTrouble::speed:
      finding.advise(
          Action::inspect_hardware,
          "Check that the switch port is enabled, and that the speed and FEC match at both ends and "
          "suit the cable. Then reseat the cable and the transceivers, or try another.");
      break;
    case LinkTrouble::unplugged:
      finding.advise(Action::inspect_hardware,
                     "Plug in or reseat the cable. Ignore this if the port is meant to be uncabled.");
      break;
    default:
      break;
  }
}

FindingBuilder report_down_ports(const Machine& machine, const PortGroup& ports, std::string_view context,
                                 Verdicts& out) {
  const FindingBuilder finding =
      fail_ports(ports, out).say("{}{}.", ports_are_down(ports), context).brief("a port down");
  cite_state(ports, finding);
  if (ports.size() == 1) {
    explain_with_status(*ports.front(), finding);
    say_where_port_is(machine, *ports.front(), finding);
  }
  constexpr size_t most_commands = 4;
  for (size_t position = 0; position < std::min(ports.size(), most_commands); ++position) {
    suggest_link_query(*ports[position], finding);
  }
  return finding;
}

void report_refused_ports(const PortGroup& ports, Verdicts& out) {
  const FindingBuilder finding =
      fail_ports(ports, out)
          .say("{} down although the physical link is up, so the cable is fine.", ports_are(ports))
          .say("That is typical of a virtual function that the subnet manager has not accepted.")
          .advise(Action::reconfigure,
                  "Enable virtualization in the master subnet manager. On the host, give the VF a node and a "
                  "port GUID and the policy Follow.");
  cite_state(ports, finding);
}

// Sorts the ports without a link into those that should have one, and spares.
class DownPortJudge {
 public:
  DownPortJudge(const Machine& machine, Verdicts& out)
      : machine_(machine), out_(out), is_capture_(is_whole_capture(machine)) {}

  void judge(const std::vector<PortGroup>& groups) {
    for (const PortGroup& group : groups) {
      for (const RdmaPort* port : group) {
        links_ += has_link(*port) ? 1 : 0;
        infiniband_ports_ += port->is_infiniband() ? 1 : 0;
        infiniband_links_ += port->is_infiniband() && has_link(*port) ? 1 : 0;
      }
    }
    for (const PortGroup& group : groups) {
      judge_group(group);
    }
    if (!refused_.empty()) {
      report_refused_ports(refused_, out_);
    }
    if (!unconnected_.empty()) {
      report_down_ports(machine_, unconnected_, links_ == 0 ? "" : ": no InfiniBand port has a link", out_)
          .say("Either no cable is meant to be there, or a cable or the switch is at fault.");
    }
    if (!spare_.empty()) {
      out_.harmless(fmt::format("{} down, with no sign of being in use: {}",
                                count_of(spare_.size(), "RDMA port is", "RDMA ports are"),
                                list_in_words(spare_)));
    }
  }

 private:
  // Where several are down, those beside a working port of their card are its second ports.
  PortGroup find_odd_by_count(const PortGroup& group) const {
    PortGroup odd = find_exceptions(group, has_link);
    if (odd.size() > 1) {
      std::erase_if(odd, [&](const RdmaPort* port) { return has_twin(machine_, *port, has_link); });
    }
    return odd;
  }

  void judge_group(const PortGroup& group) {
    const std::optional<PortGroup> rails = find_odd_rails(machine_, group, has_link);
    const PortGroup odd = rails ? *rails : find_odd_by_count(group);
    const std::set<const RdmaPort*> is_odd(odd.begin(), odd.end());
    const auto up = static_cast<size_t>(std::ranges::count_if(group, &RdmaPort::is_up));
    const std::string context =
        rails ? ", while the ports that serve most other GPUs are up"
              : fmt::format(", while {} of the {} ports of this kind are up", up, group.size());
    PortGroup alike;
    out_.pass(up);
    for (const RdmaPort* port : group) {
      if (has_link(*port)) {
        continue;
      }
      if (is_refused_by_fabric(*port) && (!is_capture_ || is_odd.contains(port))) {
        refused_.push_back(port);
      } else if (!is_odd.contains(port)) {
        judge_without_siblings(*port, up > 0);
      } else if (rails || port->address || port->readings.status) {
        report_down_ports(machine_, {port}, context, out_).rate(rails ? Severity::error : severity_of(*port));
      } else {
        alike.push_back(port);
      }
    }
    if (!alike.empty()) {
      report_down_ports(machine_, alike, context, out_);
    }
  }

  // An empty cage among ports that work is most likely meant to be empty.
  Severity severity_of(const RdmaPort& port) const {
    const bool is_empty_cage = trouble_of(port) == LinkTrouble::unplugged && !port.is_listed() && links_ > 0;
    return is_empty_cage ? Severity::info : Severity::warning;
  }

  void judge_without_siblings(const RdmaPort& port, bool is_any_sibling_up) {
    constexpr size_t many = 4;
    const bool is_fabric_dark = port.is_infiniband() && infiniband_ports_ >= many && infiniband_links_ == 0;
    if (!is_capture_ && port.readings.status && trouble_of(port) != LinkTrouble::none) {
      report_down_ports(machine_, {&port}, "", out_).rate(severity_of(port));
    } else if (!is_capture_ && (links_ == 0 || is_fabric_dark)) {
      unconnected_.push_back(&port);
    } else if (is_any_sibling_up) {
      spare_.push_back(port.adapter.empty() ? port.label() : port.adapter);
    } else {
      out_.skip(missing::port_cabling);
    }
  }

  const Machine& machine_;
  Verdicts& out_;
  bool is_capture_;
  size_t links_ = 0;
  size_t infiniband_ports_ = 0;
  size_t infiniband_links_ = 0;
  PortGroup refused_;
  PortGroup unconnected_;
  std::vector<std::string> spare_;
};

}  // namespace

void check_ports_are_up(const Machine& machine, Verdicts& out) {
  DownPortJudge(machine, out).judge(readable_groups(machine, shows_state, missing::rdma_ports, out));
}

void check_subnet_manager(const Machine& machine, Verdicts& out) {
  PortGroup waiting;
  size_t configured = 0;
  for (const PortGroup& group : group_like_ports(machine)) {
    for (const RdmaPort* port : group) {
      if (waits_for_subnet_manager(*port)) {
        waiting.push_back(port);
      }
      configured += port->is_listed() && port->is_infiniband() && port->is_up() ? 1 : 0;
    }
  }
  out.pass(configured);
  if (waiting.empty()) {
    return;
  }
  const RdmaPort& first = *waiting.front();
  const FindingBuilder finding =
      fail_ports(waiting, out)
          .say("{} {} a link, but no subnet manager has activated {}.", name_ports(waiting),
               waiting.size() == 1 ? "has" : "have", waiting.size() == 1 ? "it" : "them")
          .run(first.adapter.empty()
                   ? "sudo sminfo"
                   : fmt::format("sudo sminfo -C {} -P {}", shell_word(first.adapter), first.number));
  cite_state(waiting, finding);
  if (waiting.size() == 1) {
    say_where_port_is(machine, first, finding);
  }
  if (configured > 0) {
    finding.rate(Severity::warning)
        .say("{} active, so this may be a fabric of its own.",
             count_of(configured, "other InfiniBand port is", "other InfiniBand ports are"));
  }
}

}  // namespace topotriage
