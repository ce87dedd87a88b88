// The kernel's log, and Fabric Manager's journal and unit status.
#include <algorithm>

#include "tools/generator/output.h"

namespace topotriage::generator {
namespace {

// As `journalctl -o short-iso`; each entry is a time of day and "tag: message".
std::string journal_text(const Server& server, const Fields& entries) {
  std::string text;
  for (const auto& [time, entry] : entries) {
    text += fmt::format("{}T{}+0000 {} {}\n", collection_day, time, server.host, entry);
  }
  return text;
}

std::string kernel_log(const Server& server) {
  Fields entries = {
      {"01:00:00", fmt::format("Linux version {} (builder@example) (gcc 13.3.0) #24 SMP", server.kernel)},
      {"01:00:00", "Command line: " + kernel_command_line(server)},
      {"01:00:00", fmt::format("DMI: Example {0}/{0}, BIOS {1} 01/15/2026", server.product, server.bios)},
  };
  if (server.virtualization != "none") {
    entries.emplace_back("01:00:00", "Hypervisor detected: " +
                                         (server.virtualization == "kvm" ? "KVM" : server.virtualization));
  }
  for (const Device* device : server.sorted()) {
    if (device->is_rdma()) {
      entries.emplace_back(
          "01:00:06", fmt::format("mlx5_core {}: firmware version: {}", device->address, device->firmware));
    }
  }
  entries.emplace_back("01:00:09", "nvidia: loading out-of-tree module taints kernel.");
  entries.emplace_back("01:00:12", "NVRM: loading " + driver_banner(server));
  entries.insert(entries.end(), server.log.begin(), server.log.end());
  std::ranges::stable_sort(entries, {}, &Fields::value_type::first);
  for (auto& [time, message] : entries) {
    message.insert(0, "kernel: ");
  }
  return journal_text(server, entries);
}

Fields fabric_manager_entries(const Server& server) {
  const std::string script = "nvidia-fabricmanager-start.sh[2101]: ";
  const std::string daemon = "nv-fabricmanager[2140]: ";
  const std::string unit = "systemd[1]: nvidia-fabricmanager.service: ";
  const bool nvlink5 = server.has_nvswitch_manager();
  Fields entries = {{"01:00:20", "systemd[1]: Starting NVIDIA fabric manager service..."},
                    {"01:00:20", script + (nvlink5 ? "Detected NVL5+ system" : "Detected Pre-NVL5 system")}};
  const auto fail = [&](const std::string& reason) {
    entries.insert(entries.end(),
                   {{"01:00:21", reason},
                    {"01:00:21", unit + "Control process exited, code=exited, status=1/FAILURE"},
                    {"01:00:21", unit + "Failed with result 'exit-code'."},
                    {"01:00:21", "systemd[1]: Failed to start NVIDIA fabric manager service."}});
    return entries;
  };
  if (server.fabric_manager == FabricManager::mismatch) {
    return fail(fmt::format(
        "{}fabric manager NVIDIA GPU driver interface version {} don't match with driver version {}. "
        "Please update with matching NVIDIA driver package.",
        daemon, server.driver == "580.82.07" ? "580.65.06" : "580.82.07", server.driver));
  }
  if (server.fabric_manager == FabricManager::no_ib_umad) {
    return fail(script + "Kernel module \"ib_umad\" has not been loaded, fabric manager cannot be started");
  }
  entries.insert(entries.end(),
                 {{"01:00:34", daemon + "Connected to 1 node."},
                  {"01:00:34", fmt::format("{}Successfully configured all the available {}.", daemon,
                                           nvlink5 ? "GPUs and NVSwitches to route NVLink traffic"
                                                   : "NVSwitches to route GPU NVLink traffic")},
                  {"01:00:34", "systemd[1]: Started NVIDIA fabric manager service."}});
  if (server.fabric_manager == FabricManager::killed) {
    entries.insert(entries.end(), {{"02:30:00", unit + "Main process exited, code=killed, status=9/KILL"},
                                   {"02:30:00", unit + "Failed with result 'signal'."}});
  }
  return entries;
}

std::string fabric_manager_status(FabricManager state) {
  const auto status = [](std::string_view mark, std::string_view active, std::string_view time,
                         std::string_view process) {
    return fmt::format(
        "{} nvidia-fabricmanager.service - NVIDIA fabric manager service\n"
        "     Loaded: loaded (/lib/systemd/system/nvidia-fabricmanager.service; enabled; preset: enabled)\n"
        "     Active: {} since Mon {} {}\n{}\n",
        mark, active, collection_day, time, process);
  };
  switch (state) {
    case FabricManager::absent:
      return "Unit nvidia-fabricmanager.service could not be found.\n";
    case FabricManager::running:
      return status("●", "active (running)", "01:00:34 UTC; 2h 59min ago",
                    "   Main PID: 2140 (nv-fabricmanage)");
    case FabricManager::killed:
      return status("×", "failed (Result: signal)", "02:30:00 UTC; 1h 30min ago",
                    "   Main PID: 2140 (code=killed, signal=KILL)");
    default:
      return status("×", "failed (Result: exit-code)", "01:00:21 UTC; 2h 59min ago",
                    "    Process: 2101 ExecStart=/usr/bin/nvidia-fabricmanager-start.sh (code=exited, "
                    "status=1/FAILURE)");
  }
}

}  // namespace

std::string kernel_command_line(const Server& server) {
  return fmt::format("BOOT_IMAGE=/vmlinuz-{} root=/dev/md0 ro{}", server.kernel,
                     server.iommu ? "" : " iommu=off");
}

std::string driver_banner(const Server& server) {
  return fmt::format(
      "NVIDIA UNIX Open Kernel Module for {}  {}  Release Build  (builder@example)  Tue Sep 23 09:55:41 UTC "
      "2025",
      server.arch, server.driver);
}

std::vector<Command> log_commands(const Server& server) {
  const bool installed = server.fabric_manager != FabricManager::absent;
  const int stopped_code = installed ? 3 : 4;
  return {
      {"kernel-this-boot.txt", "journalctl -o short-iso -k -b 0", kernel_log(server)},
      {"fabricmanager-status.txt", "systemctl status nvidia-fabricmanager",
       fabric_manager_status(server.fabric_manager),
       server.fabric_manager == FabricManager::running ? 0 : stopped_code},
      {"fabricmanager-journal.txt", "journalctl -o short-iso -b 0 -u nvidia-fabricmanager",
       installed ? journal_text(server, fabric_manager_entries(server)) : ""},
  };
}

}  // namespace topotriage::generator
