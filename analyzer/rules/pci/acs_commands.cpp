#include "analyzer/rules/pci/acs_commands.h"

#include <array>
#include <map>
#include <string_view>

#include <fmt/ranges.h>

#include "analyzer/rules/core/distribution_commands.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

enum class ConfigAcs { unknown, absent, faulty, sound };

// By the version alone, which does not show a vendor's backports.
ConfigAcs state_of_config_acs(const Machine& machine) {
  using Version = std::array<int, 3>;
  const std::string release = machine.host.kernel_release.value_or("");
  std::string_view rest = release;
  Version version{};
  for (int& part : version) {
    part = parse_integer(consume_while(rest, is_digit)).value_or(0);
    consume(rest, ".");
  }
  if (version < Version{6, 11, 0}) {
    return version[0] == 0 ? ConfigAcs::unknown : ConfigAcs::absent;
  }
  for (const Version mended : {Version{6, 12, 23}, Version{6, 13, 11}, Version{6, 14, 2}}) {
    if (version >= mended && version < Version{mended[0], mended[1] + 1, 0}) {
      return ConfigAcs::sound;
    }
  }
  return version >= Version{6, 15, 0} ? ConfigAcs::sound : ConfigAcs::faulty;
}

}  // namespace

std::vector<Address> ports_of(const std::vector<AcsRequirement>& requirements) {
  std::vector<Address> ports;
  ports.reserve(requirements.size());
  for (const AcsRequirement& requirement : requirements) {
    ports.push_back(requirement.port);
  }
  return ports;
}

std::vector<std::string> setpci_commands(const std::vector<AcsRequirement>& requirements) {
  std::map<std::string, std::vector<std::string>> ports_by_operation;
  for (const AcsRequirement& requirement : requirements) {
    ports_by_operation[setpci_operation(requirement.pattern)].push_back(to_string(requirement.port));
  }
  std::vector<std::string> commands;
  commands.reserve(ports_by_operation.size());
  for (const auto& [operation, ports] : ports_by_operation) {
    commands.push_back(ports.size() == 1 ? fmt::format("sudo setpci -s {} {}", ports.front(), operation)
                                         : fmt::format("for port in {}; do sudo setpci -s $port {}; done",
                                                       fmt::join(ports, " "), operation));
  }
  return commands;
}

void add_config_acs(const Machine& machine, const std::vector<AcsRequirement>& requirements,
                    const FindingBuilder& finding) {
  const ConfigAcs state = state_of_config_acs(machine);
  if (state == ConfigAcs::faulty) {
    finding.run(
        "# This kernel mishandles pci=config_acs= unless its vendor has backported the fix. With the fix:");
  } else if (state == ConfigAcs::absent) {
    finding.run(
        "# This kernel ignores pci=config_acs= unless its vendor has backported it, so check again after the "
        "reboot.");
  }
  const std::string value = config_acs_value(requirements);
  for (const std::string& command : boot_argument_commands(machine, "config-acs", "pci=config_acs", value)) {
    finding.run(state == ConfigAcs::faulty && !command.starts_with('#') ? "# " + command : command);
  }
  if (state != ConfigAcs::faulty) {
    finding.finding().boot_argument = fmt::format(R"(pci=config_acs="{}")", value);
  }
}

void add_lasting_no_redirect(const Machine& machine, const std::vector<AcsRequirement>& requirements,
                             const FindingBuilder& finding) {
  if (state_of_config_acs(machine) != ConfigAcs::absent) {
    add_config_acs(machine, requirements, finding);
    return;
  }
  const std::string ports = fmt::format("{}", fmt::join(ports_of(requirements), ";"));
  finding.run(boot_argument_commands(machine, "config-acs", "pci=disable_acs_redir", ports));
  finding.finding().boot_argument = fmt::format(R"(pci=disable_acs_redir="{}")", ports);
}

Evidence acs_evidence(const PciDevice& port) {
  Evidence evidence = port.acs->evidence;
  evidence.text = fmt::format("{} {}", port.address, evidence.text);
  return evidence;
}

}  // namespace topotriage
