#include "analyzer/rules/driver/load_advice.h"

#include <algorithm>
#include <string>
#include <vector>

#include "analyzer/rules/core/distribution_commands.h"
#include "analyzer/rules/core/gpu_access.h"
#include "analyzer/rules/driver/driver_state.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

std::string_view first_logged_detail(const Finding& finding, const std::string& name) {
  const auto found = std::ranges::find_if(
      finding.events, [&](const LogEvent& event) { return event.details.contains(name); });
  return found == finding.events.end() ? std::string_view() : logged_detail(*found, name);
}

void advise_on_signing(const Machine& machine, const FindingBuilder& finding) {
  const Fact<bool>& is_locked_down = machine.software.is_locked_down;
  if (is_locked_down && !is_locked_down->value && finding.finding().event == event::module_not_permitted) {
    finding.because("")
        .say("Secure Boot is off here.")
        .cite(is_locked_down->evidence)
        .advise(Action::reconfigure, "Load it as root.")
        .run("sudo modprobe nvidia");
    return;
  }
  if (is_locked_down && is_locked_down->value) {
    finding.cite(is_locked_down->evidence);
  } else {
    finding.run("mokutil --sb-state");
  }
  const std::string import_dkms_key = "sudo mokutil --import /var/lib/dkms/mok.pub";
  finding.run(distribution_commands(
      machine, {.ubuntu = "sudo mokutil --import /var/lib/shim-signed/mok/MOK.der",
                .debian = import_dkms_key,
                .red_hat = import_dkms_key,
                .suse = "sudo zypper install nvidia-open-driver-G06-signed-cuda-kmp-default"}));
}

void advise_rebuild(const Machine& machine, const FindingBuilder& finding) {
  // DKMS may have been building for a kernel that is not booted yet.
  const std::string_view logged = first_logged_detail(finding.finding(), "kernel");
  const std::string kernel = logged.empty() ? "$(uname -r)" : shell_word(logged);
  const bool uses_akmods = machine.software.package_starting("akmod-nvidia") != nullptr;
  finding
      .run(install_commands(machine, {.ubuntu = "linux-headers-" + kernel,
                                      .red_hat = "kernel-devel-" + kernel,
                                      .suse = "kernel-default-devel"}))
      .run(uses_akmods ? "sudo akmods --force --rebuild" : "sudo dkms autoinstall -k " + kernel)
      .run("sudo modprobe nvidia");
}

// Of the build that the finding cites first, if that shows one.
const LogEvent* first_compiler_error(const Machine& machine, const Finding& finding) {
  const LogEvents errors = machine.timeline.of_kind(event::compiler_error);
  const auto is_of_same_build = [&](const LogEvent* error) {
    return std::ranges::any_of(finding.events, [&](const LogEvent& failure) {
      return error->variant.empty() || error->variant == logged_detail(failure, "kernel") ||
             (error->first.evidence.source == failure.first.evidence.source &&
              error->section == failure.section);
    });
  };
  const auto found = std::ranges::find_if(errors, is_of_same_build);
  return found == errors.end() ? nullptr : *found;
}

void advise_on_build(const Machine& machine, const FindingBuilder& finding) {
  const LogEvent* error = first_compiler_error(machine, finding.finding());
  if (error == nullptr) {
    finding.run(
        "grep -m5 -iE 'error[: ]' /var/lib/dkms/nvidia*/*/build/make.log /var/log/nvidia-installer.log");
    return;
  }
  const std::string_view text = logged_detail(*error, "error");
  std::vector<Evidence>& evidence = finding.finding().evidence;
  std::erase(evidence, error->first.evidence);
  evidence.insert(evidence.begin(), error->first.evidence);
  finding.say("The first error is \"{}\".", text);
  if (contains(text, "unrecognized command") || text.ends_with("not found")) {
    finding
        .advise(Action::reconfigure,
                "The compiler is missing, or older than the one that built the kernel. Install the one that "
                "/proc/version names (gcc-12 on Ubuntu 22.04), and build again.")
        .run("cat /proc/version")
        .run("sudo dkms autoinstall");
  } else {
    finding.advise(
        Action::reconfigure,
        "Such an error mostly means that the driver is too old for this kernel: install a newer release. "
        "Booting the previous kernel is the quick way out.");
  }
}

void advise_open_modules(const Machine& machine, const FindingBuilder& finding) {
  const std::optional<std::string> branch = driver_branch(machine);
  const bool is_for_servers = std::ranges::any_of(machine.software.packages, [](const Package& package) {
    return package.name.starts_with("nvidia-") && package.name.ends_with("-server");
  });
  const std::string ubuntu =
      fmt::format("nvidia-driver-{}{}-open", branch.value_or("BRANCH"), is_for_servers ? "-server" : "");
  const std::string release = machine.host.kernel_release.value_or("");
  if (contains(release, ".el8") || contains(release, ".el9")) {
    finding.run("sudo dnf module enable nvidia-driver:open-dkms");
  }
  constexpr int first_g07_branch = 595;
  const bool is_g07 = parse_integer(branch.value_or("")) >= first_g07_branch;
  finding.run(install_commands(machine, {.ubuntu = ubuntu,
                                         .debian = "nvidia-kernel-open-dkms",
                                         .red_hat = "nvidia-open",
                                         .suse = fmt::format("nvidia-open-driver-{}-signed-cuda-kmp-default",
                                                             is_g07 ? "G07" : "G06")}));
  if (!branch) {
    finding.run("# BRANCH is the first number in /proc/driver/nvidia/version.");
  }
}

void advise_on_firmware(const Machine& machine, const FindingBuilder& finding) {
  const std::string_view in_path = before(after(first_logged_detail(finding.finding(), "file"), "/"), ".");
  const std::string branch =
      parse_integer(in_path) ? std::string(in_path) : driver_branch(machine).value_or("BRANCH");
  finding
      .run(install_commands(machine, {.ubuntu = "nvidia-firmware-" + branch,
                                      .debian = "firmware-nvidia-gsp",
                                      .red_hat = "nvidia-kmod-common",
                                      .suse = "kernel-firmware-nvidia-gspx-G06"}))
      .run(initramfs_commands(machine));
  const Fact<std::string>& loaded = machine.timeline.driver_version;
  const bool is_open = loaded && contains(loaded->evidence.text, "Open Kernel Module");
  const bool has_failed =
      is_open || find_nvml_error(machine, NvmlFailure::no_devices) != nullptr ||
      !machine.timeline.of_kinds({event::init_failed, event::gsp_firmware_not_found}).empty();
  if (!has_failed && !finding.finding().is_history) {
    finding.rate(Severity::warning)
        .say("The open module cannot do without it; the proprietary one may run on.");
  }
}

void advise_on_ban(const Machine& machine, const FindingBuilder& finding) {
  if (const Fact<std::string>& ban = machine.software.module_ban) {
    finding.cite(ban->evidence);
  }
  if (finding.finding().event == event::module_aliased_off) {
    finding.run("grep -rn nvidia /etc/modprobe.d /lib/modprobe.d /run/modprobe.d")
        .run(initramfs_commands(machine));
  } else {
    finding.run("grep -rn module_blacklist /etc/default/grub* /boot/loader/entries");
  }
}

}  // namespace

void complete_load_advice(const Machine& machine, Finding& finding) {
  if (!finding.commands.empty()) {
    return;
  }
  const FindingBuilder builder(finding);
  if (finding.reason == "secure-boot") {
    advise_on_signing(machine, builder);
  } else if (finding.reason == "module-not-built") {
    advise_rebuild(machine, builder);
  } else if (finding.reason == "kernel-mismatch") {
    advise_rebuild(machine, builder.run("modinfo -n nvidia"));
  } else if (finding.reason == "build-failed") {
    advise_on_build(machine, builder);
  } else if (finding.reason == "needs-open-modules") {
    advise_open_modules(machine, builder);
  } else if (finding.reason == "firmware-missing") {
    advise_on_firmware(machine, builder);
  } else if (finding.reason == "blacklisted") {
    advise_on_ban(machine, builder);
  } else if (const std::string branch(first_logged_detail(finding, "branch")); !branch.empty()) {
    const std::string drivers = "cuda-drivers-" + branch;
    builder.run(install_commands(
        machine,
        {.ubuntu = "nvidia-driver-" + branch, .debian = drivers, .red_hat = drivers, .suse = drivers}));
  }
}

}  // namespace topotriage
