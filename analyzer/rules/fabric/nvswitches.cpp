// NVSwitches that are missing, hidden from Fabric Manager, or cut off from each other.
#include <algorithm>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

bool report_too_few_nvswitches(const Machine& machine, Verdicts& out) {
  const std::vector<const PciDevice*> switches = machine.pci.of_kind(DeviceKind::nvswitch);
  const std::vector<const PciDevice*> gpus = machine.pci.of_kind(DeviceKind::gpu);
  const std::optional<int> expected = machine.platform.expected_nvswitches;
  if (!expected || std::ssize(switches) >= *expected || gpus.empty() ||
      machine.is_damaged(gpus.front()->evidence.source)) {
    return false;
  }
  const FindingBuilder finding = out.fail(Subject::host())
                                     .say("The PCI bus has {} of the {} NVSwitches that an {} has.",
                                          switches.size(), *expected, machine.platform.name.value_or("HGX"));
  for (const PciDevice* device : switches) {
    finding.cite(device->evidence);
  }
  if (switches.empty()) {
    finding.cite(gpus.front()->evidence);
  }
  if (!machine.pci.is_complete) {
    finding.rate(Severity::warning)
        .say("The listing is filtered, so check this in the whole output of lspci.");
  }
  if (machine.host.is_guest.value_or(false)) {
    finding.blame(Blames::unknown)
        .advise(Action::reconfigure,
                "Pass all NVSwitches through to this guest. If the host lacks one too, power-cycle it.");
  }
  return true;
}

void explain_unseen_switches(const Machine& machine, const FindingBuilder& finding) {
  const Platform& platform = machine.platform;
  const size_t on_bus = machine.pci.of_kind(DeviceKind::nvswitch).size();
  const bool are_needed = platform.needs_fabric_manager.has_value() || is_fabric_awaited(machine);
  if (on_bus > 0) {
    finding.say("Fabric Manager found no NVSwitch, though the PCI bus has {}.", on_bus)
        .advise(Action::reconfigure,
                "Bind them to the NVIDIA driver, which has not taken them. See which driver holds them, and "
                "what the kernel log says.")
        .run("lspci -k -d 10de::0680")
        .run("sudo dmesg | grep -i nvswitch");
  } else if (platform.mount == GpuMount::managed_board) {
    finding
        .say(
            "Fabric Manager found no NVSwitch. With these GPUs it reaches them through a ConnectX, which its "
            "start script did not see.")
        .advise(Action::reconfigure,
                "Load mlx5_ib and ib_umad. A guest needs that ConnectX passed through, unless its host runs "
                "Fabric Manager.")
        .run("sudo modprobe -a mlx5_ib ib_umad")
        .run(fm_restart_command);
  } else if (are_needed) {
    finding.say("Fabric Manager found no NVSwitch, and the GPUs need them.");
  } else {
    finding
        .say(
            "Fabric Manager found no NVSwitch. That is harmless with PCIe cards, a 4-GPU board or a GB200 or "
            "GB300 tray, and a fault on an 8-GPU HGX or DGX. The input does not show which this is.")
        .advise(Action::collect_more,
                "Add the output of lspci -nn. With no NVSwitch, disable the unit; otherwise pass the "
                "switches through, or bind them to the NVIDIA driver.")
        .run("lspci -nn -d 10de:");
  }
  if (!are_needed) {
    finding.rate(Severity::warning);
  }
}

std::vector<std::string> ports_named_by(const std::vector<LogEvent>& events) {
  std::vector<std::string> ports;
  for (const LogEvent& event : events) {
    if (!event.details.contains("switch_port")) {
      continue;
    }
    std::string port =
        fmt::format("port {} of switch {}", event.details.at("switch_port"), event.details.at("switch"));
    if (std::ranges::find(ports, port) == ports.end()) {
      ports.push_back(std::move(port));
    }
  }
  return ports;
}

}  // namespace

void check_nvswitch_count(const Machine& machine, Verdicts& out) {
  const bool is_logged = standing_log_finding(out) != nullptr;
  const std::optional<int> expected = machine.platform.expected_nvswitches;
  if (report_too_few_nvswitches(machine, out) || is_logged) {
    return;
  }
  if (expected && std::ssize(machine.pci.of_kind(DeviceKind::nvswitch)) >= *expected) {
    out.pass(static_cast<size_t>(*expected));
  } else if (expected || (machine.platform.mount == GpuMount::board && machine.platform.is_switched &&
                          !machine.pci.is_complete)) {
    out.skip(missing::pci_listing);
  }
}

void check_fm_sees_switches(const Machine& machine, Verdicts& out) {
  if (withdraw_if_unneeded(machine, out)) {
    return;
  }
  if (Finding* finding = standing_log_finding(out)) {
    explain_unseen_switches(machine, reword(*finding));
  } else {
    pass_if_started(machine, out);
  }
}

void check_trunk_links(const Machine& machine, Verdicts& out) {
  for (Finding& finding : out.findings) {
    const std::vector<std::string> ports = ports_named_by(finding.events);
    const std::string where = ports.empty() ? "" : ": " + list_in_words(ports, 4);
    if (finding.is_history) {
      reword(finding).say("An NVLink went down and came back{}.", where);
    } else if (finding.event == event::fm_trunk_down) {
      reword(finding).say("A link between two NVLink switches is down{}.", where);
    } else if (finding.event != event::nvlsm_port_down) {
      continue;  // a site's wording
    } else if (machine.platform.mount == GpuMount::managed_board) {
      // An HGX has no trunks, and resetting a GPU takes its ports down.
      reword(finding)
          .say("NVLSM saw a link to a GPU go down, as it does at every GPU reset{}.", where)
          .rate(Severity::info)
          .advise(Action::collect_more, "Check that all links are up now.")
          .run(missing::nvlink_status.command);
    } else {
      reword(finding).say("NVLSM saw a link go down, and not come back{}.", where).rate(Severity::warning);
    }
  }
}

}  // namespace topotriage
