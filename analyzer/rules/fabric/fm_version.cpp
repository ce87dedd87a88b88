// Fabric Manager runs only with a loaded driver of exactly its own version.
#include <algorithm>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"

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

void advise_on_versions(const Machine& machine, const VersionPair& versions, Finding& finding) {
  const Fact<NvmlFailure>& nvml_failure = machine.gpus.nvml_failure;
  const Fact<std::string>& installed = machine.services.fabric_manager.installed_version;
  if (nvml_failure && nvml_failure->value == NvmlFailure::version_mismatch) {
    finding.message += " The packages were upgraded while the old kernel module stayed loaded.";
    finding.fix = "Reboot, or unload and reload the NVIDIA modules.";
    finding.commands = {"sudo reboot"};
    return;
  }
  if (installed && installed->value == versions.driver) {
    finding.fix = "The installed version matches by now, so start it again.";
  } else {
    finding.commands = fm_install_commands(machine, versions.driver);
  }
  finding.commands.emplace_back(fm_restart_command);
}

void reword_logged_mismatch(const Machine& machine, Finding& finding) {
  const VersionPair versions = refused_versions(machine, finding.events);
  if (!versions.manager.empty()) {
    finding.message =
        fmt::format("Fabric Manager {} refuses to start with {}.", versions.manager,
                    versions.driver.empty() ? "the loaded driver" : "driver " + versions.driver);
  }
  advise_on_versions(machine, versions, finding);
}

Finding installed_mismatch(const Machine& machine) {
  const FabricManager& manager = machine.services.fabric_manager;
  const Seen<std::string>& driver = *machine.host.driver_version;
  const VersionPair versions{manager.installed_version->value, driver.value};
  Finding finding{.message = fmt::format("Fabric Manager {} is installed, and driver {} is loaded.",
                                         versions.manager, versions.driver),
                  .evidence = {manager.installed_version->evidence, driver.evidence}};
  if (manager.is_active && manager.is_active->value) {
    finding.severity = Severity::warning;
    finding.message += " The running process is older, and the next start will fail.";
    finding.fix = "Make the versions equal before the next start. If the driver was upgraded too, reboot.";
  } else {
    advise_on_versions(machine, versions, finding);
  }
  return finding;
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
    out.fail(installed_mismatch(machine));
    return;
  }
  if (installed && driver) {
    out.pass();
  } else {
    pass_if_started(machine, out);
  }
}

}  // namespace topotriage
