#include "analyzer/rules/nic/port_wording.h"

#include <algorithm>
#include <vector>

#include <fmt/ranges.h>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// "the ConnectX-7 in slot 3, board MT2400X00001"; empty if nothing is known.
std::string describe_card(const PciDevice& device) {
  const std::optional<std::string> serial = device.vpd_field("SN");
  if (device.model.empty() && !device.slot && !serial) {
    return {};
  }
  return fmt::format("the {}{}{}", device.model.empty() ? "card" : device.model,
                     device.slot ? " in slot " + *device.slot : "", serial ? ", board " + *serial : "");
}

}  // namespace

FindingBuilder fail_port(const RdmaPort& port, Verdicts& out) {
  return fail_ports({&port}, out);
}

FindingBuilder fail_ports(const PortGroup& ports, Verdicts& out) {
  Subject subject;
  for (const RdmaPort* port : ports) {
    if (port->address && std::ranges::count(subject.devices, *port->address) == 0) {
      subject.devices.push_back(*port->address);
    }
  }
  if (!ports.front()->adapter.empty()) {
    subject.part = name_ports(ports);
  }
  return out.fail(subject, ports.size());
}

std::string name_ports(const PortGroup& ports) {
  if (ports.front()->adapter.empty()) {
    return ports.size() == 1 ? "The port" : count_of(ports.size(), "port");
  }
  std::vector<std::string> labels;
  labels.reserve(ports.size());
  for (const RdmaPort* port : ports) {
    labels.push_back(port->label());
  }
  return list_in_words(labels);
}

std::string ports_are(const PortGroup& ports) {
  return name_ports(ports) + (ports.size() == 1 ? " is" : " are");
}

void say_where_adapter_is(const Machine& machine, std::optional<Address> address, const std::string& adapter,
                          FindingBuilder finding) {
  const PciDevice* device = address ? machine.pci.find(*address) : nullptr;
  const std::string card = device != nullptr ? describe_card(*device) : "";
  const std::string gpus = list_in_words(gpus_served(machine, address, adapter));
  if (!card.empty()) {
    finding.say("It is on {}{}.", card, gpus.empty() ? "" : ", and serves " + gpus);
  } else if (!gpus.empty()) {
    finding.say("It serves {}.", gpus);
  }
}

void say_where_port_is(const Machine& machine, const RdmaPort& port, FindingBuilder finding) {
  say_where_adapter_is(machine, port.address, port.adapter, finding);
  const CableModule& cable = port.readings.cable;
  if (cable.part_number) {
    finding.say("Its cable or module is {}{}{}.", cable.vendor ? cable.vendor->value + " " : "",
                cable.part_number->value, cable.serial ? ", serial " + cable.serial->value : "");
  }
}

void suggest_link_query(const RdmaPort& port, FindingBuilder finding) {
  const bool has_answer = port.readings.status && port.readings.raw_error_rate;
  if (port.adapter.empty() || has_answer || port.tool == PortTool::fabric) {
    return;
  }
  finding.run(port.tool == PortTool::ethtool
                  ? fmt::format("sudo ethtool -m {}", shell_word(port.adapter))
                  : fmt::format("sudo mlxlink -d {} -p {} -m -c", shell_word(port.adapter), port.number));
}

}  // namespace topotriage
