#include "analyzer/rules/driver/setup_faults.h"

#include <algorithm>
#include <string>
#include <vector>

#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// With the reason and the fix of the entry that reads the same fault in a log.
FindingBuilder fail_like(Event event, Severity severity, Verdicts& out) {
  return out.fail_as(*out.rulebook->find_event(event), Subject::host()).rate(severity);
}

void report_module_ban(const Seen<std::string>& ban, Severity severity, Verdicts& out) {
  if (ban.value == "module_blacklist") {
    fail_like(event::module_blacklisted, severity, out)
        .say("The kernel's command line forbids the NVIDIA module, with module_blacklist=.");
  } else {
    fail_like(event::module_aliased_off, severity, out)
        .say("An {} line in modprobe.d switches the NVIDIA module off.", ban.value);
  }
}

void report_dkms_state(const Machine& machine, Severity severity, Verdicts& out) {
  const std::string running = machine.host.kernel_release.value_or("");
  const FindingBuilder finding = fail_like(event::module_not_found, severity, out);
  std::vector<std::string> other_kernels;
  bool is_damaged = false;
  for (const DkmsModule& module : machine.software.dkms_modules) {
    finding.cite(module.evidence);
    is_damaged = is_damaged || (module.is_damaged && (running.empty() || module.kernel == running));
    if (module.state == "installed") {
      other_kernels.push_back(module.kernel);
    }
  }
  if (is_damaged) {
    finding.say("The files of the NVIDIA module that DKMS installed are missing or have changed.");
  } else if (other_kernels.empty()) {
    const DkmsModule& module = machine.software.dkms_modules.back();
    finding.say("DKMS has driver {} as \"{}\", and has installed it for no kernel.", module.version,
                module.state);
  } else {
    finding.say("DKMS has installed the NVIDIA module for {}, and the running kernel is {}.",
                list_in_words(other_kernels, 3), running);
  }
}

// Ubuntu ships signed modules in one package for each kernel, which has that kernel's release in its name.
void check_prebuilt_modules(const Machine& machine, Severity severity, Verdicts& out) {
  const std::optional<std::string>& running = machine.host.kernel_release;
  const Software& software = machine.software;
  const Package* prebuilt = software.package_starting("linux-modules-nvidia-");
  if (!running || prebuilt == nullptr || software.package_starting("nvidia-dkms") != nullptr ||
      std::ranges::any_of(software.packages, [&](const Package& package) {
        return package.name.starts_with("linux-modules-nvidia-") && package.name.ends_with(*running);
      })) {
    return;
  }
  const std::string_view flavour = before(after(prebuilt->name, "linux-modules-nvidia-"), "-");
  const std::string name = fmt::format("linux-modules-nvidia-{}{}{}-{}", flavour,
                                       contains(prebuilt->name, "-server") ? "-server" : "",
                                       contains(prebuilt->name, "-open") ? "-open" : "", *running);
  fail_like(event::module_not_found, severity, out)
      .say("The prebuilt NVIDIA modules are installed only for other kernels than the running {}.", *running)
      .cite(prebuilt->evidence)
      .advise(Action::reconfigure,
              "Install them for this kernel. Booting the previous kernel is the quick way out.")
      .run("sudo apt-get install " + shell_word(name))
      .run("sudo modprobe nvidia");
}

// Such a package builds the module while it is configured.
void check_dkms_package(const Machine& machine, Severity severity, Verdicts& out) {
  for (const Package& package : machine.software.packages) {
    if (!package.is_configured && package.name.starts_with("nvidia-") && contains(package.name, "-dkms")) {
      fail_like(event::make_failed, severity, out)
          .say("The package {} is not configured, as happens when the module does not compile.", package.name)
          .cite(package.evidence);
      return;
    }
  }
}

}  // namespace

bool has_dkms_module_for_running_kernel(const Machine& machine) {
  const std::optional<std::string>& running = machine.host.kernel_release;
  return std::ranges::any_of(machine.software.dkms_modules, [&](const DkmsModule& module) {
    return module.state == "installed" && !module.is_damaged && (!running || module.kernel == *running);
  });
}

void report_setup_faults(const Machine& machine, Severity severity, Verdicts& out) {
  if (machine.software.module_ban) {
    report_module_ban(*machine.software.module_ban, severity, out);
  }
  if (has_dkms_module_for_running_kernel(machine)) {
    return;
  }
  check_dkms_package(machine, severity, out);
  // An empty status proves nothing: prebuilt packages do not use DKMS.
  if (machine.software.dkms_modules.empty()) {
    check_prebuilt_modules(machine, severity, out);
  } else {
    report_dkms_state(machine, severity, out);
  }
}

}  // namespace topotriage
