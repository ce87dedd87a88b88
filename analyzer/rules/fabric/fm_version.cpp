// Fabric Manager runs only with a loaded driver of exactly its own version.
#include <algorithm>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct VersionPair {
  std::string manager;
  std::string driver;  // each is empty where the input does not show it
};

// A cut line shows one version or none; the rest of the input may have the other.
VersionPair refused_versions(const Machine& machine, const std::vector<LogEvent>& events) {
  VersionPair versions;
  if (machine.host.driver_version) {
    versions.driver = machine.host.driver_version->value;
  }
  for (const LogEvent& event : events) {
    if (event.details.contains("version")) {
      versions.manager = event.details.at("version");
    }
    if (event.details.contains("driver")) {
      versions.driver = event.details.at("driver");
    }
  }
  return versions;
}

bool is_later_version(std::string_view one, std::string_view other) {
  const auto numbers = [](std::string_view version) {
    std::vector<int> parts;
    for (const std::string_view part : split(version, '.')) {
      parts.push_back(parse_integer(part).value_or(0));
    }
    return parts;
  };
  return !other.empty() && numbers(one) > numbers(other);
}

// The two are upgraded together, and the old module stays loaded until a reboot. A downgrade would then break
// the next boot.
void advise_on_newer_manager(const Machine& machine, const VersionPair& versions,
                             const FindingBuilder& finding) {
  finding
      .say(
          "Fabric Manager is the newer, which mostly means that the driver was upgraded too and waits for a "
          "reboot.")
      .advise(Action::reboot,
              fmt::format("Reboot, or reload the NVIDIA modules, if the driver on disk is {}. Only if that "
                          "is still {}, install Fabric Manager of that version or upgrade the driver.",
                          versions.manager, versions.driver))
      .run("modinfo -F version nvidia")
      .run("# Only if that prints the loaded driver's version:");
  for (const std::string& command : fm_install_commands(machine, versions.driver)) {
    finding.run(command.starts_with('#') ? command : "# " + command);
  }
}

void advise_on_versions(const Machine& machine, const VersionPair& versions, const FindingBuilder& finding) {
  const Fact<NvmlFailure>& nvml_failure = machine.gpus.nvml_failure;
  const Fact<std::string>& installed = machine.services.fabric_manager.installed_version;
  if (nvml_failure && nvml_failure->value == NvmlFailure::version_mismatch) {
    finding.say("The packages were upgraded while the old kernel module stayed loaded.")
        .advise(Action::reboot, "Reboot, or unload and reload the NVIDIA modules.")
        .run("sudo reboot");
  } else if (installed && installed->value == versions.driver) {
    finding.advise(Action::restart_service, "The installed version matches by now, so start it again.")
        .run(fm_restart_command);
  } else if (is_later_version(versions.manager, versions.driver)) {
    advise_on_newer_manager(machine, versions, finding);
  } else {
    finding.run(fm_install_commands(machine, versions.driver)).run(fm_restart_command);
  }
}

void reword_logged_mismatch(const Machine& machine, Finding& finding) {
  const VersionPair versions = refused_versions(machine, finding.events);
  if (!versions.manager.empty()) {
    reword(finding).say("Fabric Manager {} refuses to start with {}.", versions.manager,
                        versions.driver.empty() ? "the loaded driver" : "driver " + versions.driver);
  }
  advise_on_versions(machine, versions, FindingBuilder(finding));
}

void report_installed_mismatch(const Machine& machine, Verdicts& out) {
  const FabricManager& manager = machine.services.fabric_manager;
  const Seen<std::string>& driver = *machine.host.driver_version;
  const VersionPair versions{manager.installed_version->value, driver.value};
  const FindingBuilder finding =
      out.fail(Subject::service(fm_unit))
          .say("Fabric Manager {} is installed, and driver {} is loaded.", versions.manager, versions.driver)
          .cite(manager.installed_version->evidence)
          .cite(driver.evidence);
  if (manager.is_active && manager.is_active->value) {
    finding.rate(Severity::warning)
        .say("The running process is of another version, and the next start will fail.")
        .advise(Action::reconfigure,
                "Make the versions equal before the next start. If the driver was upgraded too, reboot.");
  } else {
    advise_on_versions(machine, versions, finding);
  }
}

}  // namespace

void check_fm_version(const Machine& machine, Verdicts& out) {
  if (withdraw_if_unneeded(machine, out)) {
    return;
  }
  if (Finding* logged = standing_log_finding(out)) {
    reword_logged_mismatch(machine, *logged);
    return;
  }
  const Fact<std::string>& installed = machine.services.fabric_manager.installed_version;
  const Fact<std::string>& driver = machine.host.driver_version;
  if (installed && driver && installed->value != driver->value) {
    withdraw_log_findings(out);
    report_installed_mismatch(machine, out);
    return;
  }
  if (installed && driver) {
    out.pass();
  } else {
    pass_if_started(machine, out);
  }
}

}  // namespace topotriage
