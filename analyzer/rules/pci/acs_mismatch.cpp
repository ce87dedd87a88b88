// ACS against NVIDIA's tables. One boot setting sets every port, so all wrong ports make one finding.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <fmt/ranges.h>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/log_findings.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/pci/acs_commands.h"
#include "analyzer/rules/pci/nvidia_tables.h"
#include "analyzer/rules/pci/pci_wording.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string_view place_of_role(PortRole role) {
  switch (role) {
    case PortRole::towards_dma:
      return " towards a DMA function";
    case PortRole::towards_nic:
      return " towards a NIC";
    case PortRole::towards_gpu:
      return " towards a GPU";
    case PortRole::root_port:
      return " at the root";
    case PortRole::other:
      break;
  }
  return "";
}

// "ReqRedir off and SrcValid on"
std::string describe_needed_bits(const AcsPattern& pattern, uint16_t wrong_bits) {
  std::vector<std::string> changes;
  for (const bool is_on : {true, false}) {
    const unsigned bits = wrong_bits & (is_on ? pattern.value() : ~unsigned{pattern.value()});
    if (bits != 0) {
      changes.push_back(fmt::format("{} {}", fmt::join(names_of_set_bits(bits, acs_bit_names()), ", "),
                                    is_on ? "on" : "off"));
    }
  }
  return list_in_words(changes);
}

// One sentence for all the ports that are wrong in the same way.
std::string describe_wrong_ports(const std::vector<AcsRequirement>& wrong, const PciTree& pci) {
  std::map<std::tuple<PortRole, std::string_view, uint16_t>, std::vector<Address>> alike;
  for (const AcsRequirement& requirement : wrong) {
    const uint16_t bits = requirement.pattern.wrong_bits(pci.devices.at(requirement.port).acs->value);
    alike[{requirement.role, requirement.pattern.text, bits}].push_back(requirement.port);
  }
  std::string text;
  for (const auto& [fault, ports] : alike) {
    const auto& [role, pattern, bits] = fault;
    const bool is_one = ports.size() == 1;
    text += fmt::format(
        " {}{} {} {} ({}).", is_one ? fmt::format("Port {}", ports.front()) : count_of(ports.size(), "port"),
        place_of_role(role), is_one ? "needs" : "need", describe_needed_bits({pattern}, bits), pattern);
  }
  return text;
}

std::vector<Address> parts_affected(const std::vector<AcsRequirement>& wrong, const Machine& machine) {
  std::set<Address> gpus;
  std::set<Address> nics;
  for (const AcsRequirement& requirement : wrong) {
    if (!requirement.complex) {
      continue;
    }
    // A NUMA complex is a whole node, of which a port touches only what is below it.
    const Complex& complex = machine.topology.complexes[*requirement.complex];
    if (complex.topology_class != TopologyClass::numa) {
      gpus.insert(complex.gpus.begin(), complex.gpus.end());
      nics.insert(complex.pfs.begin(), complex.pfs.end());
      continue;
    }
    for (const PciDevice* part : machine.pci.descendants(requirement.port)) {
      if (part->kind == DeviceKind::gpu || part->kind == DeviceKind::nic) {
        (part->kind == DeviceKind::gpu ? gpus : nics).insert(part->address);
      }
    }
  }
  std::vector<Address> parts(gpus.begin(), gpus.end());
  parts.insert(parts.end(), nics.begin(), nics.end());
  return parts;
}

void report_wrong_acs(const std::vector<AcsRequirement>& wrong, const AcsPlan& plan, const Machine& machine,
                      Verdicts& out) {
  const FindingBuilder finding =
      out.fail(ports_of(wrong), wrong.size())
          .say("ACS differs from {}.{}", table_name(plan), describe_wrong_ports(wrong, machine.pci))
          .brief("wrong ACS");
  add_config_acs(machine, boot_requirements(plan, machine.pci), finding);
  finding.run("# Or, until the next boot and with the caveat above:").run(setpci_commands(wrong));
  for (const AcsRequirement& requirement : wrong) {
    finding.cite(acs_evidence(machine.pci.devices.at(requirement.port)));
  }
  if (const std::vector<Address> parts = parts_affected(wrong, machine); !parts.empty()) {
    finding.say("This affects {}.", part_labels(machine, parts)).affect(parts);
  }
  const Fact<std::string>& command_line = machine.host.kernel_command_line;
  if (command_line && contains(command_line->value, "config_acs=")) {
    finding.say("The kernel's command line has config_acs, so its list is wrong or the kernel mishandles it.")
        .cite(command_line->evidence);
  }
}

}  // namespace

void check_acs_against_table(const Machine& machine, Verdicts& out) {
  // The registers show what became of a boot argument that the kernel complained of.
  const auto shows_acs = [](const PciDevice* port) { return static_cast<bool>(port->acs); };
  if (machine.pci.has_hierarchy && std::ranges::any_of(machine.pci.of_kind(DeviceKind::bridge), shows_acs)) {
    withdraw_log_findings(out);
  }
  const std::optional<AcsPlan> plan = plan_to_check(machine, out);
  if (!plan) {
    return;
  }
  std::vector<AcsRequirement> wrong;
  for (const AcsRequirement& requirement : plan->requirements) {
    const BoxedFact<Acs>& acs = machine.pci.devices.at(requirement.port).acs;
    if (!acs) {
      out.skip(missing::config_space);
    } else if (acs->value.is_present && requirement.pattern.wrong_bits(acs->value) != 0) {
      wrong.push_back(requirement);
    } else if (acs->value.is_present) {
      out.pass();
    }
  }
  for (const size_t position : plan->complexes) {
    const Complex& complex = machine.topology.complexes[position];
    out.skip(missing::known_shape, !complex.is_known_shape || complex.gpus.empty() ? 1 : 0);
  }
  if (!wrong.empty()) {
    report_wrong_acs(wrong, *plan, machine, out);
  }
}

}  // namespace topotriage
