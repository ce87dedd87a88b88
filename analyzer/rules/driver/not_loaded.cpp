// Whether the driver is loaded, and the one reason that best explains why not.
#include <algorithm>
#include <tuple>
#include <utility>

#include "analyzer/rules/core/gpu_access.h"
#include "analyzer/rules/core/log_findings.h"
#include "analyzer/rules/driver/driver_state.h"
#include "analyzer/rules/driver/load_advice.h"
#include "analyzer/rules/driver/setup_faults.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

std::vector<const PciDevice*> unbound_gpus(const Machine& machine) {
  std::vector<const PciDevice*> gpus = machine.pci.of_kind(DeviceKind::gpu);
  std::erase_if(gpus, [](const PciDevice* gpu) {
    return gpu->is_dead() || !gpu->driver || !gpu->driver->value.empty();
  });
  return gpus;
}

bool shows_absent_driver(const Machine& machine) {
  return find_nvml_error(machine, NvmlFailure::driver_not_loaded) != nullptr ||
         (!unbound_gpus(machine).empty() && !is_module_loaded(machine));
}

// Each of these has a finding of its own, which says more than that no GPU was taken.
bool has_nearer_account(const Machine& machine) {
  return std::ranges::any_of(
      machine.timeline.of_kinds({event::probe_failed, event::init_failed, event::bar_invalid, event::off_bus,
                                 event::already_bound, event::probe_not_called,
                                 event::installer_met_nouveau}),
      [&](const LogEvent* event) { return !is_outranked_install_line(machine, *event); });
}

// A build for another kernel, or one that has succeeded since, does not explain the running kernel.
bool is_past_build(const Machine& machine, const LogEvent& event) {
  const std::string_view kernel = logged_detail(event, "kernel");
  const std::optional<std::string>& running = machine.host.kernel_release;
  const bool is_build = event.rule->reason == "build-failed" || event.rule->reason == "module-not-built";
  return is_from_install_log(event) && is_build &&
         ((running && !kernel.empty() && kernel != *running) || has_dkms_module_for_running_kernel(machine));
}

bool is_load_failure_void(const Machine& machine, const LogEvent& event) {
  if (has_install_completed_since(machine, event)) {
    return true;
  }
  if (event.rule->is_in(group::gpu_refused)) {
    return !is_believed_refusal(machine, event);
  }
  const std::optional<Origin>& load = machine.timeline.driver_load;
  const bool is_vague = event.rule->reason.empty() && event.kind != event::module_load_denied;
  const bool has_loaded_since = load && (event.boot < 0 || is_vague || comes_after(*load, event.last));
  return is_module_loaded(machine) || has_loaded_since || is_outranked_install_line(machine, event) ||
         is_past_build(machine, event) || (is_vague && has_nearer_account(machine));
}

// It names no module, or is true of healthy machines too. A person who pastes DKMS's error means NVIDIA's.
bool needs_symptom(const LogEvent& event) {
  return event.rule->is_in(group::needs_symptom) ||
         (event.kind == event::dkms_lacks_headers && event.first.when.has_clock());
}

void withdraw_void_failures(const Machine& machine, Verdicts& out) {
  withdraw_log_findings(out, [&](const Finding& finding) {
    const auto is_void = [&](const LogEvent& event) { return is_load_failure_void(machine, event); };
    const bool is_mended = finding.is_history && std::ranges::count(finding.events, 0, &LogEvent::boot) > 0;
    return is_mended || std::ranges::all_of(finding.events, is_void);
  });
  const auto stands_alone = [](const Finding& finding) {
    return !std::ranges::all_of(finding.events, needs_symptom);
  };
  if (!shows_absent_driver(machine) && std::ranges::none_of(out.findings, stands_alone)) {
    withdraw_log_findings(out);
  }
}

// The present before the past, a reason before none, and what happened in this boot before an old log. That
// there is no module comes last, since a log may say why.
auto weakness_of_account(const Finding& finding) {
  const bool is_old = !finding.events.empty() && std::ranges::all_of(finding.events, is_from_install_log);
  const bool is_bare_absence =
      finding.event == event::module_not_found || finding.event == event::modinfo_finds_nothing;
  const bool is_inferred = is_bare_absence || (finding.events.empty() && finding.reason != "blacklisted");
  return std::tuple(finding.is_history, finding.reason.empty(), is_inferred, is_old, finding.gravity);
}

// One GPU may be refused for another reason than the next, but a module fails to load for one.
void keep_best_account(Verdicts& out) {
  if (out.findings.empty()) {
    return;
  }
  std::ranges::stable_sort(out.findings, {}, weakness_of_account);
  std::deque<Finding> others = std::exchange(out.findings, {});
  for (Finding& finding : others) {
    const bool is_of_other_gpu = !finding.devices.empty() && !out.findings.empty() &&
                                 !out.findings.front().devices.empty() &&
                                 finding.devices != out.findings.front().devices;
    if (out.findings.empty() || is_of_other_gpu) {
      out.findings.push_back(std::move(finding));
    } else if (!finding.is_history && !finding.evidence.empty()) {
      FindingBuilder(out.findings.front()).cite(finding.evidence.front());
    }
  }
  out.failed = out.findings.size();
}

void suggest_what_to_try(const Machine& machine, const FindingBuilder& finding) {
  const Software& software = machine.software;
  finding.run("sudo modprobe nvidia");
  if (software.dkms_modules.empty()) {
    finding.run("dkms status");
  }
  if (!software.is_locked_down) {
    finding.run("mokutil --sb-state");
  } else if (software.is_locked_down->value) {
    finding.say("Secure Boot is on, so the module must be signed with a key that is enrolled.")
        .cite(software.is_locked_down->evidence);
  }
  if (software.module_blacklist) {
    finding.say("A blacklist line keeps it from loading by itself at boot, though not from modprobe.")
        .cite(software.module_blacklist->evidence);
  }
}

// What nvidia-smi and the bus show goes under the reason, if there is one.
void report_absent_driver(const Machine& machine, Verdicts& out) {
  const bool has_account = !out.findings.empty() && !out.findings.front().is_history;
  const FindingBuilder finding =
      has_account ? FindingBuilder(out.findings.front()) : out.fail(Subject::host());
  finding.rate(Severity::error);
  if (const NvmlError* error = find_nvml_error(machine, NvmlFailure::driver_not_loaded)) {
    finding.say("nvidia-smi cannot reach the NVIDIA kernel driver.").cite(error->evidence);
  }
  const std::vector<const PciDevice*> unbound = unbound_gpus(machine);
  if (!unbound.empty()) {
    finding.say("No driver is bound to {}.", count_of(unbound.size(), "GPU"))
        .cite(unbound.front()->driver->evidence);
  }
  for (const PciDevice* gpu : unbound) {
    finding.affect({gpu->address});
  }
  if (!has_account) {
    suggest_what_to_try(machine, finding);
  }
}

void report_gpus_left_out(const std::vector<const PciDevice*>& unbound, Verdicts& out) {
  std::vector<Address> addresses;
  std::vector<Evidence> evidence;
  for (const PciDevice* gpu : unbound) {
    addresses.push_back(gpu->address);
    evidence.push_back(gpu->driver->evidence);
  }
  out.fail(addresses, unbound.size())
      .say("No driver is bound to {}. The nvidia driver has taken the others.",
           count_of(unbound.size(), "GPU"))
      .cite(evidence)
      .blame(Blames::unknown)
      .advise(Action::collect_more, "Read in the kernel log why the driver refused the GPU.")
      .run("sudo dmesg | grep NVRM");
}

// The checks of containers report these.
bool is_container_matter(const Machine& machine, const NvmlError& error) {
  return may_be_of_container(machine, error) ||
         machine.services.history.latest({event::plugin_lacks_runtime}) != nullptr;
}

void report_other_nvml_failure(const NvmlError& error, Verdicts& out) {
  const FindingBuilder finding = out.fail(Subject::host())
                                     .say("nvidia-smi cannot start, although the driver may be loaded.")
                                     .brief("nvidia-smi fails")
                                     .cite(error.evidence);
  const std::string& text = error.evidence.text;
  if (contains(text, "libnvidia-ml") || contains(text, "Library Not Found")) {
    finding.advise(Action::reconfigure,
                   "Install the driver's libraries, or start the container with the NVIDIA runtime.");
  } else if (contains(text, "Permission") || contains(text, "blocked")) {
    finding.advise(
        Action::reconfigure,
        "Give this user or container access to /dev/nvidia*, or run nvidia-smi as root on the host.");
  } else {
    finding.advise(Action::collect_more, "Read the NVRM lines of the kernel log.")
        .run("sudo dmesg | grep NVRM");
  }
}

void judge_host_without_gpus(const Machine& machine, Verdicts& out) {
  withdraw_log_findings(out, [](const Finding& finding) { return finding.event != event::no_gpu_found; });
  if (Finding* finding = standing_log_finding(out); finding != nullptr && is_capture_of_host(machine)) {
    FindingBuilder(*finding).rate(Severity::info);
  }
}

}  // namespace

void check_driver_is_loaded(const Machine& machine, Verdicts& out) {
  withdraw_void_failures(machine, out);
  if (!needs_driver(machine)) {
    judge_host_without_gpus(machine, out);
    return;
  }
  const bool is_absent = shows_absent_driver(machine);
  if (!is_module_loaded(machine) && (is_absent || !machine.timeline.driver_load)) {
    report_setup_faults(machine, is_absent ? Severity::error : Severity::warning, out);
  }
  keep_best_account(out);
  for (Finding& finding : out.findings) {
    complete_load_advice(machine, finding);
  }
  const NvmlError* other_failure = find_nvml_error(machine, NvmlFailure::other);
  if (is_absent) {
    report_absent_driver(machine, out);
  } else if (const std::vector<const PciDevice*> unbound = unbound_gpus(machine); !unbound.empty()) {
    report_gpus_left_out(unbound, out);
  } else if (other_failure != nullptr && !is_container_matter(machine, *other_failure)) {
    report_other_nvml_failure(*other_failure, out);
  } else if (out.findings.empty() && is_module_loaded(machine) && machine.gpus.nvml_errors.empty()) {
    out.pass();
  } else if (out.findings.empty()) {
    out.skip(missing::gpu_query);
  }
}

}  // namespace topotriage
