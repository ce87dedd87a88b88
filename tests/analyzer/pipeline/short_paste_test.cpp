// A few lines as people paste them into an issue: wrapped, cut, filtered or retyped.
#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"

namespace topotriage {
namespace {

struct ShortPaste {
  std::string text;
  Codes alarms;
};

void check_short_pastes(const std::vector<ShortPaste>& pastes) {
  for (const ShortPaste& paste : pastes) {
    CAPTURE(paste.text);
    CHECK(alarms(diagnose_text(paste.text + "\n")) == paste.alarms);
  }
}

std::string grep_of_hgx_h100(int nvswitches, int gpus = 8) {
  std::string text;
  for (int bus = 1; bus <= nvswitches; ++bus) {
    text += fmt::format("0{}:00.0 Bridge [0680]: NVIDIA Corporation Device [10de:22a3] (rev a1)\n", bus);
  }
  for (int bus = 1; bus <= gpus; ++bus) {
    text += fmt::format("a{}:00.0 3D controller [0302]: NVIDIA Corporation Device [10de:2330]\n", bus);
  }
  return text;
}

}  // namespace

TEST_CASE("a kernel message is read wherever a terminal wraps its text") {
  const std::string message =
      "[  51.227747] mlx5_core 0000:4c:00.0: temp_warn:170:(pid 0): High temperature on sensors with bit set";
  for (size_t column = message.find("temp_warn"); column < message.size(); ++column) {
    CAPTURE(column);
    const Diagnosis diagnosis = diagnose_text(message.substr(0, column) + "\n" + message.substr(column));
    CHECK(finding_of(diagnosis, "nic-overheat").evidence.front().line == 1);
  }
  check_short_pastes({
      {"NVRM: Xid (PCI:0000:3b:00):\n79, pid=1, GPU has fallen off the bus.", {"gpu-off-bus"}},
      {"NVRM: Check failed: NVLink fabric state cached by the\ndriver is out of sync",
       {"fabric-state-stale"}},
      {"[ 1.000000] mlx5_core 0000:4c:00.0: ready\n[ 2.000000] acpi: High temperature on sensors", {}},
  });
}

TEST_CASE("kernel messages are read without their usual prefix or companions") {
  check_short_pastes({
      {"GPU 0000:3b:00.0: GPU has fallen off the bus.", {"gpu-off-bus"}},
      {"We feared that GPU 0000:3b:00.0 has fallen off the bus.", {}},
      {"Sep 23 18:37:03 node dmesg[12]: [ 12.100000] NVRM: Xid (PCI:0000:3b:00): 79, gone", {"gpu-off-bus"}},
      {"NVRM: GPU 0000:3b:00.0: rm_init_adapter failed, device minor number 0", {"gpu-init-failed"}},
      {"NVRM: GPU 0000:3b:00.0: RmInitAdapter failed!", {"gpu-init-failed"}},
      {"modprobe: ERROR: could not insert 'nvidia_peermem': Invalid argument", {"peermem-failed"}},
  });
}

TEST_CASE("a BAR without space explains a failed start of the same GPU only") {
  const std::string bar = "[ 1.000000] pci 0000:3b:00.0: BAR 1: failed to assign [mem size 0x100000 64bit]\n";
  const std::string retry = "[ 2.000000] pci 0000:3b:00.0: BAR 1: assigned [mem 0x100000-0x1fffff 64bit]\n";
  const auto failed_start = [](std::string_view gpu) {
    return fmt::format("[ 9.000000] NVRM: GPU {}: RmInitAdapter failed! (0x24:0xffff:1220)", gpu);
  };
  check_short_pastes({
      {bar + failed_start("0000:3b:00.0"), {"bar-unassigned", "gpu-init-failed"}},
      {bar + failed_start("0000:5e:00.0"), {"gpu-init-failed"}},
      {bar + retry + failed_start("0000:3b:00.0"), {"gpu-init-failed"}},
  });
}

TEST_CASE("Fabric Manager's messages are read with other quotes, and cut short") {
  const std::string tag = "Mar 05 10:00:10 node nv-fabricmanager[15]: ";
  check_short_pastes({
      {"Kernel module “ib_umad” has not been loaded", {"fm-prerequisite-missing"}},
      {"“ibstat” command not found!", {"fm-prerequisite-missing"}},
      {"“/opt/nvidia/nvlsm/sbin/nvlsm” does not exist", {"fm-prerequisite-missing"}},
      {"crun: error stat'ing file `/run/nvidia-fabricmanager/socket`: Permission denied",
       {"fm-config-invalid"}},
      {tag + "fabric manager NVIDIA GPU dri…age.", {"fm-version-mismatch"}},
      {tag + "detected number of NVSwit>", {"nvswitch-missing"}},
      {tag + "request to query NVSwitch device information failed with error:WARNING Noth",
       {"fm-found-no-nvswitch"}},
      {R"(CUDA driver error "system not yet initialized")", {"cuda-system-not-ready"}},
  });
}

TEST_CASE("code marks on the first and last line of an output are not part of it") {
  const Diagnosis fabric = diagnose_text("`Fabric\n    State : Completed\n    Status : Success`\n");
  CHECK(fabric.verdict == Verdict::clean);
  const Diagnosis list = diagnose_text(
      "```GPU 0: NVIDIA L4 (UUID: GPU-11111111-2222-3333-4444-555555555555)\n"
      "GPU 1: NVIDIA L4 (UUID: GPU-11111111-2222-3333-4444-666666666666)```\n");
  CHECK(list.machine.gpus.all.size() == 2);
}

TEST_CASE("a fabric state is read from bare CSV rows and from a summary") {
  check_short_pastes({
      {"0, Completed, Success\n1, In Progress, N/A", {"fabric-not-registered"}},
      {"Fabric State: In Progress\nFabric Status: N/A", {"fabric-not-registered"}},
      {"Ticket 12, In Progress, N/A", {}},
  });
}

TEST_CASE("a GPU that nvidia-smi cannot open explains why it finds none") {
  check_short_pastes({
      {"Unable to determine the device handle for GPU0: 0000:24:00.0: Unknown Error\nNo devices were found",
       {"gpu-unreadable"}},
      {"No devices were found", {"gpu-init-failed"}},
  });
  CHECK(finding_of(diagnose_text("No devices were found"), "gpu-init-failed").action == Action::collect_more);
}

TEST_CASE("NVML's errors are read from other programs' logs, and when wrapped") {
  const std::string mismatch = "Failed to initialize NVML: Driver/library version mismatch";
  check_short_pastes({
      {"E0101 10:00:00.123456       1 factory.go:112] " + mismatch, {"driver-version-mismatch"}},
      {"level=error msg=\"" + mismatch + "\"", {"driver-version-mismatch"}},
      {"NVMLError_LibRmVersionMismatch: RM has detected an NVML/RM version mismatch.",
       {"driver-version-mismatch"}},
      {"We no longer get " + mismatch, {}},
      {"Unable to determine the device handle for GPU 0000:05:00.0: GPU is\nlost.  Reboot", {"gpu-off-bus"}},
  });
}

TEST_CASE("a corrupt infoROM is a warning about that GPU") {
  const Diagnosis diagnosis = diagnose_text("WARNING: infoROM is corrupted at gpu 0000:18:00.0\n");
  CHECK(diagnosis.verdict == Verdict::warning);
  CHECK(finding_of(diagnosis, "gpu-unreadable").devices.front() == pci_address("0000:18:00.0"));
}

TEST_CASE("a paste that ends inside the word Success is no failed registration") {
  check_short_pastes({
      {"Fabric\n    State : Completed\n    Status : Succ", {}},
      {"Fabric\n    State : Completed\n    Status : Timeout", {"fabric-registration-failed"}},
  });
}

TEST_CASE("a filtered PCI listing that lacks exactly one NVSwitch is a warning") {
  CHECK(finding_of(diagnose_text(grep_of_hgx_h100(3)), "nvswitch-missing").severity == Severity::warning);
  check_short_pastes({{grep_of_hgx_h100(4), {}}, {grep_of_hgx_h100(1), {}}});
}

TEST_CASE("seven GPUs of a switched board are a warning, and other shares are not") {
  const auto matrix = [](int gpus, std::string_view bond) {
    std::string header;
    std::string rows;
    for (int row = 0; row < gpus; ++row) {
      header += fmt::format("\tGPU{}", row);
      rows += fmt::format("GPU{}", row);
      for (int column = 0; column < gpus; ++column) {
        rows += fmt::format("\t{}", row == column ? " X " : bond);
      }
      rows += "\t0-55\n";
    }
    return header + "\tCPU Affinity\n" + rows;
  };
  check_short_pastes({
      {grep_of_hgx_h100(4, 7), {"gpu-missing"}},
      {grep_of_hgx_h100(4, 4), {}},
      {matrix(7, "NV18"), {"gpu-missing"}},
      {matrix(6, "NV18"), {}},
      {matrix(7, "PHB"), {}},
  });
}

TEST_CASE("one GPU below its width is reported even if its port is not listed") {
  const auto gpu_at = [](std::string_view width) {
    return diagnose_text(fmt::format(
        "03:00.0 VGA compatible controller: NVIDIA Corporation GA102 [GeForce RTX 3090] (rev a1)\n"
        "\t\tLnkCap:\tPort #0, Speed 16GT/s, Width x16, ASPM L1\n"
        "\t\tLnkSta:\tSpeed 2.5GT/s (downgraded), Width {} (downgraded)\n",
        width));
  };
  CHECK(alarms(gpu_at("x1")) == Codes{"pcie-link-width-degraded"});
  CHECK(alarms(gpu_at("x8")) == Codes{"pcie-link-width-degraded"});
  CHECK(!has_finding(gpu_at("x16"), "pcie-link-width-degraded"));
}

}  // namespace topotriage
