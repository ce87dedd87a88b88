#include <algorithm>

#include "analyzer/report/explain_codes.h"
#include "analyzer/rules/gpu/xids.h"
#include "analyzer/rules/nvlink/sxids.h"
#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"

namespace topotriage {
namespace {

Diagnosis after_quiet_boot(std::initializer_list<std::string_view> messages) {
  std::string log = quiet_boot();
  double uptime = 100;
  for (const std::string_view message : messages) {
    log += dmesg_line(++uptime, message);
  }
  return diagnose_text(log);
}

struct KernelFault {
  std::string_view message;
  std::string_view code;
  Severity severity;
};

// clang-format off
const std::vector<KernelFault> kernel_faults = {
    {"NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.", "gpu-off-bus", Severity::error},
    {"NVRM: GPU at 0000:3b:00.0 has fallen off the bus.", "gpu-off-bus", Severity::error},
    {"NVRM: Xid (PCI:0000:3b:00): 119, Timeout", "gpu-firmware-fault", Severity::error},
    {"NVRM: Back to back GSP RPC timeout detected!", "gpu-firmware-fault", Severity::error},
    {"NVRM: Xid (PCI:0000:3b:00): 95, Uncontained: FB", "gpu-memory-uncorrectable", Severity::error},
    {"NVRM: Xid (PCI:0000:3b:00): 63, Row Remapper", "gpu-row-remap-pending", Severity::warning},
    {"NVRM: Xid (PCI:0000:3b:00): 64, Row Remapper Error", "gpu-row-remap-failed", Severity::error},
    {"NVRM: Xid (PCI:0000:3b:00): 54, Auxiliary power", "gpu-slowdown", Severity::warning},
    {"NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x2 "
     "(Node Reboot Required)",
     "gpu-reset-required", Severity::error},
    {"NVRM: Xid (PCI:0000:3b:00): 31, MMU Fault", "application-fault", Severity::warning},
    {"NVRM: Xid (PCI:0000:3b:00): 43, Ch 8", "application-fault", Severity::info},
    {"NVRM: Xid (PCI:0000:3b:00): 109, CTX SWITCH TIMEOUT", "gpu-xid", Severity::error},
    {"NVRM: Xid (PCI:0000:3b:00): 999, new", "gpu-xid", Severity::warning},
    {"NVRM: Xid (PCI:0000:3b:00): 45, Ch 8", "gpu-xid", Severity::info},
    {"NVRM: Xid (PCI:0000:3b:00): 45, Ch 8 caused by previous Xid 149", "nvlink-fatal-error",
     Severity::error},
    {"NVRM: Xid (PCI:0000:3b:00): 74, NVLink: fatal error detected on link 1", "nvlink-fatal-error",
     Severity::error},
    {"NVRM: Xid (PCI:0000:3b:00): 149, NETIR_BER_EVENT Nonfatal XC0 i0 Link 3", "nvlink-nonfatal-error",
     Severity::warning},
    {"SXid (PCI:0000:83:00.0): 10001, Fatal, PRI error", "nvswitch-fatal-error", Severity::error},
    {"SXid (PCI:0000:83:00.0): 20034, Data {0x1}", "nvswitch-fatal-error", Severity::error},
    {"SXid (PCI:0000:83:00.0): 12028, Non-fatal, Link 6 egress", "nvswitch-nonfatal-error",
     Severity::warning},
    {"SXid (PCI:0000:83:00.0): 20001, Non-fatal, Link 6 TX Replay", "nvswitch-nonfatal-error",
     Severity::info},
    {"NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x65:1860)", "gpu-init-failed", Severity::error},
    {"NVRM: BAR1 is 0M @ 0x0 (PCI:0000:3b:00.0)", "bar-unassigned", Severity::error},
    {"pci 0000:3b:00.0: BAR 2: failed to assign [mem size 0x20]", "bar-unassigned", Severity::error},
    {"NVRM: GPU 0000:3b:00.0 is already bound to nouveau.", "gpu-held-by-other-driver", Severity::error},
    {"NVRM: GPU 0000:3b:00.0 is already bound to vfio-pci.", "gpu-held-by-other-driver", Severity::warning},
    {"NVRM: API mismatch: the client has the version 570.86.15, but", "driver-version-mismatch",
     Severity::error},
    {"nvidia_peermem: Unknown symbol ib_register_peer_memory_client (err -2)", "peermem-failed",
     Severity::warning},
    {"DMAR: [DMA Read] Request device [0x3b:0x00.0] fault addr 0xc000", "iommu-fault", Severity::error},
    {"DMAR: [DMA Read] Request device [5d:00.0] fault addr 0xc000", "iommu-fault", Severity::info},
    {"nvidia 0000:3b:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer", "pcie-corrected-errors",
     Severity::info},
    {"pcieport 0000:3a:00.0: AER: Uncorrected (Non-Fatal) error received: id=3a00", "pcie-uncorrected-error",
     Severity::error},
    {"pcieport 0000:3a:00.0: pciehp: Slot(5): Link Down", "device-not-responding", Severity::error},
    {"mlx5_core 0000:4c:00.0: temp_warn:170:(pid 0): High temperature on sensors", "nic-overheat",
     Severity::warning},
    {"mlx5_core 0000:4c:00.0: synd 0x8: unrecoverable hardware error", "nic-firmware-error", Severity::error},
    {"mlx5_core 0000:4c:00.0: Detected insufficient power on the PCIe slot (27W).", "nic-slot-power",
     Severity::warning},
};
// clang-format on

std::string limited_link_line(std::string_view device, std::string_view link) {
  return fmt::format(
      "pci {}: 63.012 Gb/s available PCIe bandwidth, limited by {} link at 0000:3a:00.0 (capable of "
      "504.112 Gb/s with 32.0 GT/s PCIe x16 link)",
      device, link);
}

}  // namespace

TEST_CASE("each kernel fault gives its one finding, and a quiet boot gives none") {
  const Diagnosis quiet = diagnose_text(quiet_boot());
  CHECK(quiet.findings.empty());
  for (const KernelFault& fault : kernel_faults) {
    CAPTURE(std::string(fault.message));
    const Diagnosis diagnosis = after_quiet_boot({fault.message});
    REQUIRE(diagnosis.findings.size() == 1);
    CHECK(diagnosis.findings[0].code.name == fault.code);
    CHECK(diagnosis.findings[0].severity == fault.severity);
    CHECK(!diagnosis.findings[0].fix.empty());
  }
}

TEST_CASE("kernel lines that only look alarming stay quiet") {
  const Diagnosis diagnosis = after_quiet_boot({
      "pcieport 0000:3a:00.0: AER: enabled with IRQ 24",
      "acpi PNP0A08:00: _OSC: platform does not support [SHPCHotplug AER DPC]",
      "RAS: Correctable Errors collector initialized.",
      "pci 0000:3b:00.0: BAR 6: failed to assign [mem size 0x00080000 pref]",
      "pci 0000:3a:00.0: BAR 14: failed to assign [mem size 0x00200000]",
      "pci 0000:3b:00.0: BAR 2: failed to assign [mem size 0x2000000000 64bit pref]",
      "pci 0000:3b:00.0: BAR 2: assigned [mem 0x2000000000-0x3fffffffff 64bit pref]",
      "pcieport 0000:3a:00.0: pciehp: Slot(5): Link Down",
      "pcieport 0000:3a:00.0: pciehp: Slot(5): Link Up",
      "nvidia 0000:3b:00.0: Direct firmware load for nvidia/550.90.07/gsp_ga10x.bin failed with error -4",
      "mlx5_core 0000:4c:00.0: ACCESS_REG(0x805) op_mod(0x1) failed, status bad operation(0x2)",
      "mlx5_core 0000:4c:00.0: Port module event: module 1, Cable unplugged",
      "NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x3 (Drain P2P)",
      "NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x3 (Drain P2P) to 0x0 (None)",
  });
  CHECK(diagnosis.findings.empty());
}

TEST_CASE("corrected errors at both ends of a link are one warning about the card") {
  std::string log = quiet_boot();
  for (int i = 0; i < 3; ++i) {
    log += dmesg_line(50 + i, "pcieport 0000:3a:00.0: AER: Corrected error received: 0000:3a:00.0") +
           dmesg_line(50 + i,
                      "pcieport 0000:3a:00.0: PCIe Bus Error: severity=Corrected, type=Data Link Layer") +
           dmesg_line(50 + i,
                      "pcieport 0000:3a:00.0:   device [1000:c030] error status/mask=00002040/00002000") +
           dmesg_line(50 + i, "nvidia 0000:3b:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer");
  }
  const Diagnosis diagnosis = diagnose_text(log);
  REQUIRE(alarms(diagnosis) == Codes{"pcie-corrected-errors"});
  CHECK(diagnosis.findings[0].devices.front() == pci_address("3b:00.0"));
  CHECK(contains(diagnosis.findings[0].message, "6 corrected errors on this link (bad TLP)"));
}

TEST_CASE("a failed recovery ties a port to the GPU below it") {
  const Diagnosis diagnosis = diagnose_text(
      dmesg_line(5, "pcieport 0000:00:01.0: DPC: containment event, status:0x1f01 source:0x0000") +
      dmesg_line(5, "nvidia 0000:01:00.0: AER: can't recover (no error_detected callback)"));
  CHECK(finding_of(diagnosis, "pcie-uncorrected-error").devices.front() == pci_address("01:00.0"));
}

TEST_CASE("a limited link is an alarm only if the card's twins have no limit") {
  const std::string narrow = limited_link_line("0000:3b:00.0", "32.0 GT/s PCIe x8");
  CHECK(finding_of(after_quiet_boot({narrow}), "pcie-link-width-degraded").severity == Severity::info);
  CHECK(alarms(after_quiet_boot({narrow, "pci 0000:9b:00.0: [10de:2330] type 00 class 0x030200",
                                 "pci 0000:bb:00.0: [10de:2330] type 00 class 0x030200"})) ==
        Codes{"pcie-link-width-degraded"});
  CHECK(after_quiet_boot({narrow, "pci 0000:3a:00.0: [1b36:000c] type 01 class 0x060400"}).findings.empty());
}

TEST_CASE("a slow link in the log is noted for a NIC, but not for a GPU that may be idle") {
  CHECK(has_finding(after_quiet_boot({limited_link_line("0000:4c:00.0", "8.0 GT/s PCIe x16")}),
                    "pcie-link-speed-degraded"));
  CHECK(after_quiet_boot({limited_link_line("0000:3b:00.0", "8.0 GT/s PCIe x16")}).findings.empty());
}

TEST_CASE("the slot power warning on every card is only a note") {
  std::string log;
  for (const char* bus : {"1a", "3c", "4d"}) {
    log += dmesg_line(
        5, fmt::format("mlx5_core 0000:{}:00.0: Detected insufficient power on the PCIe slot (27W).", bus));
  }
  CHECK(finding_of(diagnose_text(log), "nic-slot-power").severity == Severity::info);
}

TEST_CASE("the subcode of Xid 149 picks the fix") {
  const Diagnosis diagnosis = diagnose_text(
      xid_line(5, "3b", 149, "NETIR_LINK_EVT Fatal XC0 i0 Link 01 (0x02a425c6 0x00000000 0x0)"));
  CHECK(contains(diagnosis.findings.at(0).message, "subcode 0x2a"));
  CHECK(contains(diagnosis.findings.at(0).fix, "cables"));
}

TEST_CASE("every Xid and SXid in the tables is explained") {
  CHECK(std::ranges::is_sorted(xid_table(), {}, &XidEntry::code));
  CHECK(std::ranges::is_sorted(sxid_table(), {}, &SxidEntry::code));
  CHECK(std::ranges::all_of(xid_table(),
                            [](const XidEntry& entry) { return explain_xid(entry.code).is_known; }));
  CHECK(std::ranges::all_of(sxid_table(),
                            [](const SxidEntry& entry) { return explain_sxid(entry.code).is_known; }));
  CHECK(contains(explain_xid(79).title, "FALLEN_OFF_THE_BUS"));
  CHECK(!explain_xid(999).is_known);
  CHECK(!explain_sxid(1).is_known);
}

}  // namespace topotriage
