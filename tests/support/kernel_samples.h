#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

// Pieces of kernel logs for tests.
namespace topotriage {

inline std::string dmesg_line(double uptime, std::string_view message) {
  return fmt::format("[{:12.6f}] {}\n", uptime, message);
}

inline std::string xid_line(double uptime, std::string_view bus, int code,
                            std::string_view text = "Ch 00000008") {
  return dmesg_line(uptime,
                    fmt::format("NVRM: Xid (PCI:0000:{}:00): {}, pid=812, name=train, {}", bus, code, text));
}

inline constexpr std::string_view driver_load_message =
    "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.90.07  Fri May 31 09:35:42 UTC 2024";

// A whole boot with no fault: a GPU at 3b:00.0 below port 3a:00.0, a NIC at 4c:00.0, an NVSwitch at 83:00.0
// and a disk at 5d:00.0.
inline std::string quiet_boot() {
  std::string log = dmesg_line(0, "Linux version 6.8.0-45-generic (buildd@builder) (gcc 13.2.0) #45 SMP");
  for (int cpu = 1; cpu < 40; ++cpu) {
    log += dmesg_line(0.1, fmt::format("smpboot: CPU {} is up", cpu));
  }
  return log + dmesg_line(1, "pci 0000:3a:00.0: PCI bridge to [bus 3b]") +
         dmesg_line(1, "pci 0000:3b:00.0: [10de:2330] type 00 class 0x030200") +
         dmesg_line(1, "pci 0000:4c:00.0: [15b3:1021] type 00 class 0x020700") +
         dmesg_line(1, "pci 0000:5d:00.0: [144d:a80a] type 00 class 0x010802") +
         dmesg_line(1, "pci 0000:83:00.0: [10de:22a3] type 00 class 0x068000") +
         dmesg_line(9, driver_load_message);
}

}  // namespace topotriage
