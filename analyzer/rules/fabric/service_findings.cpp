#include "analyzer/rules/fabric/service_findings.h"

#include <algorithm>

#include "analyzer/model/gpu/clique.h"
#include "analyzer/rules/core/distribution_commands.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool is_unit_killed(const std::optional<UnitStatus>& unit) {
  return unit && (unit->detail == "signal" || unit->detail == "core-dump" || unit->detail == "oom-kill");
}

}  // namespace

bool withdraw_if_unneeded(const Machine& machine, Verdicts& out) {
  if (is_fabric_manager_unneeded(machine)) {
    withdraw_log_findings(out);
  }
  return is_fabric_manager_unneeded(machine);
}

void pass_if_started(const Machine& machine, Verdicts& out) {
  const ServiceHistory& history = machine.services.history;
  if (is_fabric_manager_unneeded(machine) || history.explains_failed_start()) {
    return;
  }
  const LogEvent* last = history.latest({event::fm_starting, event::fm_configured, event::fm_started});
  const bool has_started = last != nullptr && last->kind != event::fm_starting && !has_failed_start(machine);
  if (has_started && !machine.is_damaged(last->last.evidence.source)) {
    out.pass();
  } else {
    out.skip(missing::fm_log);
  }
}

bool is_fabric_manager_unneeded(const Machine& machine) {
  return !machine.platform.needs_fabric_manager.value_or(true);
}

bool is_fabric_manager_down(const Machine& machine) {
  const Fact<bool>& is_active = machine.services.fabric_manager.is_active;
  return is_active && !is_active->value;
}

bool was_killed(const Machine& machine) {
  return is_unit_killed(machine.services.fabric_manager.unit) ||
         machine.services.history.latest({event::fm_killed}) != nullptr;
}

bool has_failed_start(const Machine& machine) {
  const ServiceHistory& history = machine.services.history;
  if (history.explains_failed_start() ||
      history.latest({event::fm_start_timeout, event::fm_restart_loop, event::fm_configure_failed,
                      event::fm_switch_query_failed}) != nullptr) {
    return true;
  }
  const LogEvent* progress = history.latest({event::fm_starting, event::fm_configured});
  const bool has_run = progress != nullptr && progress->kind == event::fm_configured;
  if (has_run || was_killed(machine) || !is_fabric_manager_down(machine)) {
    return false;
  }
  const std::optional<UnitStatus>& unit = machine.services.fabric_manager.unit;
  return (unit && (unit->active_state == "failed" || unit->detail == "auto-restart")) ||
         history.latest({event::fm_exited}) != nullptr;
}

bool is_fabric_awaited(const Machine& machine) {
  const auto is_waiting = [](const Gpu* gpu) { return has_state(gpu->fabric, FabricState::in_progress); };
  return std::ranges::any_of(machine.gpus.records(), is_waiting) ||
         machine.services.history.latest({event::cuda_not_ready}) != nullptr;
}

std::vector<std::string> fm_install_commands(const Machine& machine, std::string_view driver_version) {
  const std::optional<int> branch = parse_integer(before(driver_version, "."));
  if (!branch) {
    return {};
  }
  // NVIDIA's repositories dropped the branch from the Debian package's name, and the hyphen from the RPM's.
  constexpr int first_renamed_branch = 580;
  const bool is_renamed = *branch >= first_renamed_branch;
  const auto apt = [&](const std::string& name) {
    return "sudo apt-get install --allow-downgrades " +
           shell_word(fmt::format("{}={}-*", name, driver_version));
  };
  const std::string with_branch = fmt::format("nvidia-fabricmanager-{}", *branch);
  const std::string in_nvidias_repository = is_renamed ? "nvidia-fabricmanager" : with_branch;
  // Ubuntu's own archive keeps the branch.
  const Package* installed = machine.software.package_starting("nvidia-fabricmanager");
  const bool is_from_archive = std::ranges::any_of(machine.software.packages, [](const Package& package) {
    return package.name.starts_with("nvidia-") && contains(package.version, "-0ubuntu0");
  });
  const bool keeps_branch = is_from_archive || (installed != nullptr && installed->name == with_branch);
  const std::string rpm = shell_word(
      fmt::format("{}-{}", is_renamed ? "nvidia-fabricmanager" : "nvidia-fabric-manager", driver_version));
  std::vector<std::string> commands =
      distribution_commands(machine, {.ubuntu = apt(keeps_branch ? with_branch : in_nvidias_repository),
                                      .red_hat = "sudo dnf install " + rpm,
                                      .suse = "sudo zypper install " + rpm});
  const Distribution distribution = machine.software.distribution;
  if (is_renamed && !keeps_branch && installed == nullptr &&
      (distribution == Distribution::ubuntu || distribution == Distribution::unknown)) {
    commands.push_back(fmt::format("# In Ubuntu's own archive, the package is {}.", with_branch));
  }
  return commands;
}

}  // namespace topotriage
