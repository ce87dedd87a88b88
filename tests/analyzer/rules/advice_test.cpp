// Advice that must fit the machine and the line.
#include <algorithm>
#include <string>
#include <string_view>

#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"
#include "tests/support/machines.h"
#include "tests/support/pci_samples.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

std::string all_advice(const Finding& finding) {
  return fmt::format("{}\n{}\n{}", finding.message, finding.fix, fmt::join(finding.commands, "\n"));
}

Finding first_finding_in(const std::string& text) {
  return diagnose_text(text).findings.at(0);
}

Finding finding_on_machine(const std::string& description, std::string_view code) {
  return finding_of(diagnose_bundle(description), code);
}

bool has_live_command(const Finding& finding, std::string_view part) {
  return std::ranges::any_of(finding.commands, [&](const std::string& command) {
    return !command.starts_with('#') && contains(command, part);
  });
}

}  // namespace

TEST_CASE("Xid 64 asks for a reset, and for a replacement only with the failure flag") {
  const Finding spent =
      first_finding_in(xid_line(5, "10", 64, "Row Remapper Error: All reserved rows for bank are remapped"));
  CHECK(spent.action == Action::reset_gpu);
  CHECK(contains(spent.fix, "expect a replacement"));

  const std::string pending =
      xid_line(5, "10", 64, "Row Remapper: Attempting to remap a row that is already pending remapping.");
  CHECK(first_finding_in(pending).action == Action::reset_gpu);
  CHECK_FALSE(contains(first_finding_in(pending).fix, "expect a replacement"));

  const Diagnosis flagged = diagnose_files(
      {{"dmesg.txt", pending}, {"q.txt", sample_query("    Remapping Failure Occurred : Yes")}});
  CHECK(finding_of(flagged, "gpu-row-remap-failed").action == Action::replace);
}

TEST_CASE("the end of an Xid 94 says whether the GPU needs a reset") {
  const std::string contained = xid_line(5, "3b", 94, "Contained: SM (0x1). RST: No, D-RST: No");
  CHECK(first_finding_in(contained).action == Action::restart_job);

  const Finding marked =
      first_finding_in(contained + xid_line(9, "3b", 94, "Contained: PMU. RST: Yes, D-RST: No"));
  CHECK(marked.action == Action::reset_gpu);
  CHECK(contains(marked.fix, "reset it now"));

  const Finding drained = first_finding_in(xid_line(5, "3b", 94, "Contained: DED CBC. RST: No, D-RST: Yes"));
  CHECK(drained.action == Action::reset_gpu);
  CHECK(drained.fix.starts_with("Drain"));

  CHECK(alarms(diagnose_text(xid_line(5, "3b", 94, "GSP-RISCV instance 0 DCLS fatal error"))) ==
        Codes{"gpu-firmware-fault"});
}

TEST_CASE("Xid 175 is an error that needs a reset") {
  const Finding finding =
      first_finding_in(xid_line(5, "3b", 175, "Timeout after 6s of waiting for RPC response from GPU0 GSP!"));
  CHECK(finding.severity == Severity::error);
  CHECK(finding.commands == Codes{"sudo nvidia-smi --gpu-reset -i 0000:3b:00.0"});
  CHECK(contains(finding.fix, "field diagnostic"));
}

TEST_CASE("a GPU is reset by itself only where nvidia-smi allows that") {
  const auto reset_of = [](std::string_view name, std::string_view links) {
    return finding_of(
        diagnose_files({{"dmesg.txt", xid_line(5, "10", 48)}, {"links.txt", sample_links(0, name, links)}}),
        "gpu-memory-uncorrectable");
  };
  CHECK(has_live_command(reset_of("NVIDIA A100-SXM4-80GB", "++++++++++++"), "--gpu-reset -i"));
  CHECK(reset_of("Tesla V100-SXM2-32GB", "++++++").commands.back() == "sudo nvidia-smi --gpu-reset");

  const std::string faulty = "include hgx-a100\nsmi gpu1 Remapped Rows/Pending = Yes\n";
  CHECK(has_live_command(finding_on_machine(faulty, "gpu-row-remap-pending"), "--gpu-reset -i"));
  CHECK_FALSE(has_live_command(finding_on_machine(faulty + "fabric-manager killed", "gpu-row-remap-pending"),
                               " -i "));
}

TEST_CASE("a reset of every GPU is said to be that") {
  const Finding unnamed =
      first_finding_in("    Remapped Rows\n        Correctable Error : 1\n        Pending : Yes\n");
  CHECK(unnamed.commands.back() == "sudo nvidia-smi --gpu-reset");
  CHECK(contains(all_advice(unnamed), "resets all GPUs"));
  CHECK(contains(all_advice(finding_on_machine("include hgx-h100\nfabric-manager killed", "fm-not-running")),
                 "resets all GPUs"));
  CHECK_FALSE(contains(all_advice(first_finding_in(xid_line(5, "3b", 48))), "resets all GPUs"));
}

TEST_CASE("a guest is never told to lay hands on a card") {
  const std::string loss = "\nlog 02:00:00 NVRM: Xid (PCI:{gpu1.pci}): 79, GPU has fallen off the bus.";
  const Finding in_guest = finding_on_machine("include flat-guest" + loss, "gpu-off-bus");
  CHECK(contains(in_guest.fix, "virtual machine"));
  CHECK_FALSE(contains(in_guest.fix, "seat"));
  CHECK(contains(finding_on_machine("include hgx-h100" + loss, "gpu-off-bus").fix, "reseat"));
  CHECK_FALSE(contains(
      finding_on_machine("include flat-guest\nset gpu1 width=8", "pcie-link-width-degraded").fix, "seat"));
}

TEST_CASE("GPUs that all fail alike make one finding, which does not blame the cards") {
  const std::string both = xid_line(50, "3b", 119) + xid_line(170, "9b", 119);
  const Diagnosis alike = diagnose_text(both);
  REQUIRE(alike.findings.size() == 1);
  CHECK(alike.findings[0].blames == Blames::software);
  CHECK(alike.findings[0].commands == Codes{"sudo nvidia-smi --gpu-reset -i 0000:3b:00.0,0000:9b:00.0"});

  const std::string third_gpu = dmesg_line(1, "pci 0000:bb:00.0: [10de:2330] type 00 class 0x030200");
  CHECK(first_finding_in(third_gpu + both).blames == Blames::hardware);
  CHECK(first_finding_in(xid_line(50, "3b", 119) + xid_line(170, "9b", 62)).blames == Blames::hardware);
  CHECK(first_finding_in(xid_line(50, "3b", 119) + xid_line(90'000, "9b", 119)).blames == Blames::hardware);
}

TEST_CASE("an SXid that NVIDIA says to ignore is a note in one burst, and a warning if it keeps coming") {
  const auto alarms_at_gap = [](double seconds) {
    std::string log;
    for (int link = 0; link < 6; ++link) {
      log +=
          dmesg_line(70 + (link * seconds), fmt::format("nvidia-nvswitch1: SXid (PCI:0000:83:00.0): 22013, "
                                                        "Non-fatal, Link {} Minion Link DLREQ interrupt",
                                                        link));
    }
    return alarms(diagnose_text(log));
  };
  CHECK(alarms_at_gap(0.01).empty());
  CHECK(alarms_at_gap(900) == Codes{"nvswitch-nonfatal-error"});
}

TEST_CASE("an error in one flaky sensor is a note, and in two a warning") {
  const Diagnosis fan = diagnose_text(sample_query("    Fan Speed : Unknown Error"));
  CHECK(finding_of(fan, "gpu-unreadable").severity == Severity::info);
  CHECK(alarms(diagnose_text(sample_query(
            "    Fan Speed : Unknown Error\n    Power Draw : Unknown Error"))) == Codes{"gpu-unreadable"});
}

TEST_CASE("pci=config_acs= is offered only to a kernel that can take it") {
  const auto redirect_on = [](std::string_view kernel) {
    return finding_on_machine(fmt::format("include pcie-box\nkernel {}\nset ^gpu3 acs=0x1d", kernel),
                              "acs-redirect-on-p2p-path");
  };
  for (const char* sound : {"6.12.23-1-amd64", "6.13.11", "6.14.2", "6.15.0-4-generic", "7.0.1"}) {
    CAPTURE(std::string(sound));
    CHECK(redirect_on(sound).boot_argument.starts_with("pci=config_acs="));
  }
  for (const char* faulty : {"6.11.0-29-generic", "6.12.22", "6.14.1"}) {
    CAPTURE(std::string(faulty));
    const Finding finding = redirect_on(faulty);
    CHECK(has_live_command(finding, "setpci"));
    CHECK_FALSE(has_live_command(finding, "pci="));
  }
  CHECK(has_live_command(redirect_on("6.8.0-45-generic"), "pci=disable_acs_redir="));
}

TEST_CASE("a refused ACS boot argument counts unless the registers are there to judge") {
  const std::string refusal = "PCI: Can't parse ACS command line parameter";
  CHECK(alarms(diagnose_text(dmesg_line(2, refusal))) == Codes{"acs-mismatch"});
  CHECK(alarms(diagnose_bundle("include gb300\nlog 01:00:30 " + refusal)).empty());
}

TEST_CASE("a Fabric Manager newer than the loaded driver waits for a reboot, not a downgrade") {
  const auto refusal_of = [](std::string_view manager) {
    return first_finding_in(
        fmt::format("fabric manager NVIDIA GPU driver interface version {} don't match with driver version "
                    "570.86.15. Please update with matching NVIDIA driver package.\n",
                    manager));
  };
  CHECK(refusal_of("570.124.06").action == Action::reboot);
  CHECK_FALSE(has_live_command(refusal_of("570.124.06"), "install"));
  CHECK(refusal_of("550.90.07").action == Action::reconfigure);
  CHECK(has_live_command(refusal_of("550.90.07"), "install"));
}

TEST_CASE("a PCIe card below an NVIDIA CPU needs its lanes, and a module with NVLink-C2C does not") {
  const std::string slot = "root 0000:00 numa=0\n  grace-root\n    ";
  CHECK(alarms(diagnose_machine(slot + "rtx-pro-6000 width=8")) == Codes{"pcie-link-width-degraded"});
  CHECK(alarms(diagnose_machine(slot + "rtx-pro-6000")).empty());
  CHECK(alarms(diagnose_machine("include gb200-cx7\nset gpus width=1")).empty());
}

TEST_CASE("a GPU with no IOMMU group fails where its siblings have one") {
  const Diagnosis whole = diagnose_machine("include gb300");
  CHECK(alarms(whole).empty());

  Machine machine = whole.machine;
  const Address gpu = machine.pci.of_kind(DeviceKind::gpu).at(1)->address;
  machine.pci.devices.at(gpu).iommu_group.reset();
  CHECK(finding_of(diagnose(machine, builtin_rulebook()), "iommu-group-mismatch").devices ==
        std::vector{gpu});

  machine.errors.push_back({ErrorType::collection_failed, "sys", "timed out"});
  const Diagnosis cut = diagnose(machine, builtin_rulebook());
  CHECK(alarms(cut).empty());
  CHECK(tally_of(cut, "iommu-group-mismatch").skipped > 0);
}

TEST_CASE("an AER message with no details blames its sender, not the port") {
  for (const char* words : {"error message received from 0000:3b:00.0 (no details found",
                            "Error messages received, first one from 0000:3b:00.0 (no details found)"}) {
    const std::string line = fmt::format("pcieport 0000:3a:00.0: AER: Correctable {}", words);
    CHECK(first_finding_in(dmesg_line(7, line)).devices.at(0) == pci_address("0000:3b:00.0"));
  }
}

TEST_CASE("among hundreds of faulty GPUs, each consequence still finds the cause on its own card") {
  constexpr int gpus = 200;
  std::string log;
  for (int gpu = 1; gpu <= gpus; ++gpu) {
    const std::string bus = fmt::format("{:02x}", gpu);
    log += xid_line(gpu * 1000, bus, 48) + xid_line((gpu * 1000) + 1, bus, 63);
  }
  const std::vector<Finding> findings = diagnose_text(log).findings;
  const auto follows_own_card = [&](const Finding& finding) {
    return finding.caused_by && findings[*finding.caused_by].devices == finding.devices;
  };
  CHECK(std::ranges::count_if(findings, follows_own_card) == gpus);
}

}  // namespace topotriage
