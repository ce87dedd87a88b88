// What keeps the driver from bringing a GPU up.
#include <algorithm>

#include "analyzer/rules/core/xid_events.h"
#include "parsers/facts/origin.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// nvidia-smi lists only the GPUs that the driver has brought up.
bool have_since_come_up(const Machine& machine, const Incident& incident) {
  return !incident.devices.empty() && std::ranges::all_of(incident.devices, [&](Address address) {
    const Gpu* gpu = machine.gpus.at_address(address);
    return gpu != nullptr && gpu->is_queried && gpu->performance_state;
  });
}

Finding finding_for_failed_start(const Machine& machine, const Incident& incident, std::string message) {
  const bool is_over = incident.first().boot == 0 && have_since_come_up(machine, incident);
  Finding finding = finding_for_incident(machine, incident, is_over ? Severity::warning : Severity::error);
  finding.message = std::move(message) + (is_over ? " nvidia-smi shows that it has come up since." : "");
  return finding;
}

struct StartFailure {
  std::string message;
  std::string fix;
};

StartFailure explain_init_failure(const Incident& incident) {
  if (const LogEvent* missing_file = incident.find("gsp-firmware-missing")) {
    return {fmt::format("The driver could not start the GPU, because its firmware file {} is missing.",
                        logged_detail(*missing_file, "file")),
            "Install the firmware package of the loaded driver's version, rebuild the initramfs and reboot."};
  }
  if (incident.find("gpu-needs-open-module") != nullptr) {
    return {"This GPU works only with NVIDIA's open kernel modules.",
            "Install the open flavour of the driver."};
  }
  if (const LogEvent* unsupported = incident.find("gpu-unsupported")) {
    return {"The installed driver does not support this GPU.",
            unsupported->variant == "open" ? "Install the proprietary flavour of the driver."
                                           : "Install a driver branch that lists this GPU."};
  }
  const LogEvent* failure = incident.find("init-failed");
  if (failure != nullptr && failure->code) {
    constexpr int timeout_status = 0x65;
    return {fmt::format("The driver could not start the GPU{} (RmInitAdapter {}{}).",
                        failure->code == timeout_status ? ", which did not answer in time" : "",
                        logged_detail(*failure, "where"), times_if_repeated(failure->count)),
            ""};
  }
  if (incident.find("xid") != nullptr) {
    return {fmt::format("The GPU's firmware did not finish starting ({}).", cite_xids(incident)), ""};
  }
  if (failure != nullptr || incident.find("init-abandoned") != nullptr) {
    return {"The driver could not start the GPU, and the log does not show the status of RmInitAdapter.", ""};
  }
  return {fmt::format("The driver refused the GPU when it probed it (error {}).",
                      logged_detail(incident.first(), "error")),
          ""};
}

Finding describe_init_failure(const Machine& machine, const Incident& incident) {
  StartFailure failure = explain_init_failure(incident);
  Finding finding = finding_for_failed_start(machine, incident, std::move(failure.message));
  finding.fix = std::move(failure.fix);
  finding.brief = "a failed start";
  return finding;
}

// The kernel tries several times, so its failure counts only if no success follows, and the log is whole or
// shows that the driver then failed too.
bool is_bar_still_unassigned(const Machine& machine, const LogEvent& failure) {
  const auto is_failed_start = [&](const LogEvent* start) {
    return start->boot == failure.boot && start->device == failure.device;
  };
  const auto is_later_success = [&](const LogEvent* success) {
    return success->boot == failure.boot && success->device == failure.device &&
           success->code == failure.code && comes_after(success->last, failure.last);
  };
  if (!failure.device || failure.boot != 0) {
    return false;
  }
  const bool would_show_success =
      !machine.timeline.kernel_logs.empty() && carries_gpu_work(role_of_device(machine, *failure.device));
  return (would_show_success ||
          std::ranges::any_of(machine.timeline.of_kinds({"init-failed", "probe-failed"}), is_failed_start)) &&
         std::ranges::none_of(machine.timeline.of_kind("bar-assigned"), is_later_success);
}

Finding describe_unassigned_bar(const Machine& machine, const Incident& incident) {
  const std::string owners = incident.cards() > 1 ? fmt::format(" on {} devices", incident.cards()) : "";
  return finding_for_failed_start(
      machine, incident,
      fmt::format("BAR{} got no address space{}, so the driver cannot start there.",
                  incident.first().code.value_or(0), owners));
}

Finding describe_held_gpus(const Machine& machine, const Incident& incident) {
  const LogEvent* bound = incident.find("already-bound");
  if (bound == nullptr) {
    const size_t gpus = parse_integer<size_t>(logged_detail(incident.first(), "gpus")).value_or(1);
    Finding finding = finding_for_incident(
        machine, incident, machine.timeline.driver_load ? Severity::warning : Severity::error);
    finding.message =
        fmt::format("Another driver held {} when NVIDIA's loaded. The log does not say which; lspci -k does.",
                    count_of(gpus, "GPU"));
    finding.commands = {"lspci -k -d 10de:"};
    return finding;
  }
  Finding finding = finding_for_failed_start(
      machine, incident,
      fmt::format("{} held {} when NVIDIA's driver loaded.", bound->variant,
                  incident.cards() > 1 ? count_of(incident.cards(), "GPU") : "the GPU"));
  if (bound->variant == "nouveau" || bound->variant.starts_with("nova")) {
    finding.fix = "Blacklist it, rebuild the initramfs (dracut -f on Red Hat) and reboot.";
    finding.commands = {
        fmt::format("echo 'blacklist {0}' | sudo tee /etc/modprobe.d/blacklist-{0}.conf", bound->variant),
        "sudo update-initramfs -u"};
  } else if (bound->variant.starts_with("vfio") || bound->variant == "pci-stub") {
    finding.severity = std::min(finding.severity, Severity::warning);
    finding.fix =
        "None if the GPU is meant for a guest. Otherwise take its id out of the vfio-pci or pci-stub "
        "options, rebuild the initramfs and reboot.";
  }
  return finding;
}

}  // namespace

void check_log_for_init_failures(const Machine& machine, Verdicts& out) {
  LogEvents events =
      machine.timeline.of_kinds({"init-failed", "init-abandoned", "probe-failed", "gpu-unsupported",
                                 "gpu-needs-open-module", "gsp-firmware-missing"});
  std::erase_if(events, [](const LogEvent* event) { return event->variant == "mlx5_core"; });
  std::ranges::copy(xids_numbered(machine, 143), std::back_inserter(events));

  // The proprietary driver can do without GSP firmware, so a missing file alone is no failure.
  std::vector<Incident> incidents = incidents_by_card(events);
  std::erase_if(incidents, [](const Incident& incident) {
    return std::ranges::all_of(incident.events,
                               [](const LogEvent* event) { return event->kind == "gsp-firmware-missing"; });
  });
  report_from_log(machine, DeviceRole::gpu, describe_incidents(machine, incidents, describe_init_failure),
                  out);
}

void check_log_for_unassigned_bars(const Machine& machine, Verdicts& out) {
  LogEvents events = machine.timeline.of_kinds({"bar-invalid", "bar-failed"});
  std::erase_if(events, [&](const LogEvent* event) {
    return event->kind == "bar-failed" && !is_bar_still_unassigned(machine, *event);
  });
  report_from_log(machine, DeviceRole::gpu,
                  describe_incidents(machine, incidents_by_moment(events), describe_unassigned_bar), out);
}

void check_log_for_held_gpus(const Machine& machine, Verdicts& out) {
  const LogEvents events = machine.timeline.of_kinds({"already-bound", "probe-not-called"});
  report_from_log(machine, DeviceRole::gpu,
                  describe_incidents(machine, incidents_by_moment(events), describe_held_gpus), out);
}

}  // namespace topotriage
