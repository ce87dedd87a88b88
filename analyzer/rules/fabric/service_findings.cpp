#include "analyzer/rules/fabric/service_findings.h"

#include <algorithm>

#include "analyzer/model/gpu/clique.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::optional<Finding> situation_among(const std::vector<LogEvent>& events, const Situation& situation) {
  constexpr size_t most_evidence = 6;
  Finding finding{.severity = situation.severity.value_or(severity_of_entry),
                  .fix = std::string(situation.fix)};
  std::vector<std::string> names;
  for (const std::string_view kind : situation.kinds) {
    for (const LogEvent& event : events) {
      if (event.kind != kind) {
        continue;
      }
      finding.events.push_back(event);
      if (finding.evidence.size() < most_evidence) {
        finding.evidence.push_back(event.last.evidence);
      }
      if (!event.variant.empty() && std::ranges::find(names, event.variant) == names.end()) {
        names.push_back(event.variant);
      }
    }
  }
  if (finding.events.empty()) {
    return std::nullopt;
  }
  finding.message = fmt::format(fmt::runtime(situation.message), list_in_words(names));
  finding.commands.assign(situation.commands.begin(), situation.commands.end());
  return finding;
}

bool is_unit_killed(const std::optional<UnitStatus>& unit) {
  return unit && (unit->detail == "signal" || unit->detail == "core-dump" || unit->detail == "oom-kill");
}

}  // namespace

std::optional<Finding> find_situation(const Machine& machine, const Situation& situation) {
  const ServiceHistory& history = machine.services.history;
  if (std::optional<Finding> current = situation_among(history.current, situation)) {
    return current;
  }
  std::optional<Finding> past = situation_among(history.past, situation);
  if (past) {
    past->severity = Severity::info;
    past->is_history = true;
    if (std::ranges::count(past->events, 0, &LogEvent::boot) > 0) {
      past->message += " A later start got past it.";
    }
    past->fix = "Nothing, unless it comes back.";
    past->commands.clear();
  }
  return past;
}

bool report_situations(const Machine& machine, std::span<const Situation> situations, Verdicts& out) {
  std::vector<Finding> findings;
  for (const Situation& situation : situations) {
    if (std::optional<Finding> finding = find_situation(machine, situation)) {
      findings.push_back(std::move(*finding));
    }
  }
  const bool is_any_current = !std::ranges::all_of(findings, &Finding::is_history);
  for (Finding& finding : findings) {
    if (!finding.is_history || !is_any_current) {
      out.fail(std::move(finding));
    }
  }
  return is_any_current;
}

void pass_if_started(const Machine& machine, Verdicts& out) {
  const ServiceHistory& history = machine.services.history;
  if (is_fabric_manager_unneeded(machine) || history.explains_failed_start()) {
    return;
  }
  const LogEvent* last = history.latest({"fm-starting", "fm-configured", "fm-started"});
  const bool has_started = last != nullptr && last->kind != "fm-starting" && !has_failed_start(machine);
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
         machine.services.history.latest({"fm-killed"}) != nullptr;
}

bool has_failed_start(const Machine& machine) {
  const ServiceHistory& history = machine.services.history;
  if (history.explains_failed_start() ||
      history.latest({"fm-start-timeout", "fm-restart-loop", "fm-configure-failed",
                      "fm-switch-query-failed"}) != nullptr) {
    return true;
  }
  const LogEvent* progress = history.latest({"fm-starting", "fm-configured"});
  const bool has_run = progress != nullptr && progress->kind == "fm-configured";
  if (has_run || was_killed(machine) || !is_fabric_manager_down(machine)) {
    return false;
  }
  const std::optional<UnitStatus>& unit = machine.services.fabric_manager.unit;
  return (unit && (unit->active_state == "failed" || unit->detail == "auto-restart")) ||
         history.latest({"fm-exited"}) != nullptr;
}

bool is_fabric_awaited(const Machine& machine) {
  const auto is_waiting = [](const Gpu* gpu) { return has_state(gpu->fabric, FabricState::in_progress); };
  return std::ranges::any_of(machine.gpus.records(), is_waiting) ||
         machine.services.history.latest({"cuda-not-ready"}) != nullptr;
}

std::vector<std::string> fm_install_commands(const Machine& machine, std::string_view driver_version) {
  const std::optional<int> branch = parse_integer(before(driver_version, "."));
  if (!branch) {
    return {};
  }
  // NVIDIA's repositories dropped the branch from the Debian package's name, and the hyphen from the RPM's.
  constexpr int first_renamed_branch = 580;
  const bool is_renamed = *branch >= first_renamed_branch;
  const std::string release = machine.host.kernel_release.value_or("");
  if (contains(release, ".el") || contains(release, ".amzn")) {
    const std::string_view package = is_renamed ? "nvidia-fabricmanager" : "nvidia-fabric-manager";
    return {"sudo dnf install " + shell_word(fmt::format("{}-{}", package, driver_version))};
  }
  const std::string suffix = is_renamed ? "" : fmt::format("-{}", *branch);
  return {"sudo apt-get install --allow-downgrades " +
          shell_word(fmt::format("nvidia-fabricmanager{}={}-*", suffix, driver_version))};
}

}  // namespace topotriage
