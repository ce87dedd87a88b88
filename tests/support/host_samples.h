#pragma once

#include <string>
#include <string_view>

#include "tests/support/diagnose.h"

// Log lines with a time and a host in front.
namespace topotriage {

inline std::string kernel_said(std::string_view prefix, std::string_view message) {
  return fmt::format("{} kernel: {}\n", prefix, message);
}

inline std::string gpu_fell_off(std::string_view prefix) {
  return kernel_said(prefix, "NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.");
}

inline std::string kernel_started(std::string_view prefix) {
  return kernel_said(prefix, "Linux version 6.8.0-45-generic (buildd@builder) #45 SMP");
}

inline std::string fm_refused(std::string_view prefix) {
  return fmt::format(
      "{} nv-fabricmanager[7]: fabric manager NVIDIA GPU driver interface version 570.86.15 don't match with "
      "driver version 570.124.06. Please update with matching NVIDIA driver package.\n",
      prefix);
}

inline std::string fm_came_up(std::string_view prefix) {
  return fmt::format(
      "{} nv-fabricmanager[9]: Successfully configured all the available NVSwitches to route GPU NVLink "
      "traffic.\n",
      prefix);
}

// "host:code" for each root cause that raises an alarm.
inline Codes roots_by_host(const Diagnosis& diagnosis) {
  Codes roots;
  for (const Finding& finding : diagnosis.findings) {
    if (!finding.caused_by && finding.severity != Severity::info) {
      roots.push_back(fmt::format("{}:{}", finding.host, finding.code.name));
    }
  }
  return roots;
}

inline Codes host_names_of(const Diagnosis& diagnosis) {
  Codes names;
  for (const Diagnosis& host : diagnosis.each_host()) {
    names.push_back(host.machine.host.name.value_or(""));
  }
  return names;
}

}  // namespace topotriage
