#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

struct QueryCase {
  std::string_view code;
  std::string_view key_lines;  // ends where the value goes
  std::string_view healthy;
  std::string_view faulty;
};

TEST_CASE("each reading of nvidia-smi -q passes when healthy and fails when not") {
  const std::vector<QueryCase> cases = {
      {"gpu-off-bus", "    Fan Speed : ", "30 %", "GPU is lost"},
      {"gpu-unreadable", "    Performance State : ", "P0", "Unknown Error"},
      {"gpu-reset-required", "    Reset Required : ", "No", "Yes"},
      {"gpu-reset-required", "    GPU Recovery Action : ", "None", "Drain and Reset"},
      {"gpu-reset-required", "    Reset Required : No\n    Drain and Reset Recommended : ", "No", "Yes"},
      {"gpu-slowdown", "    HW Slowdown : ", "Not Active", "Active"},
      {"gpu-slowdown", "    HW Slowdown : Not Active\n    SW Thermal Slowdown : ", "Not Active", "Active"},
      {"gpu-memory-uncorrectable", "    Volatile\n        DRAM Uncorrectable : ", "0", "2"},
      {"gpu-memory-uncorrectable",
       "    Volatile\n DRAM Uncorrectable : 0\n SRAM Uncorrectable SEC-DED : ", "0", "1"},
      {"gpu-memory-uncorrectable",
       "    Volatile\n      Single Bit\n        Total : 9\n      Double Bit\n        Total : ", "0", "1"},
      {"gpu-row-remap-pending", "    Remapped Rows\n        Correctable Error : 1\n        Pending : ", "No",
       "Yes"},
      {"gpu-row-remap-pending", "    Retired Pages\n        Pending Page Blacklist : ", "No", "Yes"},
      {"gpu-row-remap-failed", "    Remapping Failure Occurred : ", "No", "Yes"},
      {"gpu-memory-worn", "    Retired Pages\n        Double Bit ECC : ", "0", "60"},
  };
  for (const QueryCase& one : cases) {
    CAPTURE(one.key_lines);
    const Diagnosis healthy = diagnose_text(sample_query(fmt::format("{}{}", one.key_lines, one.healthy)));
    CHECK(alarms(healthy) == Codes{});
    CHECK(tally_of(healthy, one.code).passed > 0);

    const Diagnosis faulty = diagnose_text(sample_query(fmt::format("{}{}", one.key_lines, one.faulty)));
    CHECK(alarms(faulty) == Codes{std::string(one.code)});
    CHECK(finding_of(faulty, one.code).devices == std::vector{pci_address("0000:10:00.0")});
  }
}

TEST_CASE("what working GPUs print raises no alarm") {
  for (const std::string_view lines : {
           "    Addressing Mode : Unknown Error",
           "    SW Power Cap : Active",
           "    Reset Required : Requested functionality has been deprecated",
           "    Volatile\n        DRAM Uncorrectable : 0\n    Aggregate\n        DRAM Uncorrectable : 4",
           "    Clocks Event Reasons Counters\n        HW Thermal Slowdown : 120 us",
           "    Fabric\n        State : Completed\n        Status : Unknown Error",
       }) {
    CAPTURE(lines);
    CHECK(alarms(diagnose_text(sample_query(lines))) == Codes{});
  }
}

TEST_CASE("only NVIDIA's criteria ask for a replacement") {
  const Diagnosis sram = diagnose_text(sample_query("    SRAM Threshold Exceeded : Yes"));
  CHECK(contains(finding_of(sram, "gpu-memory-uncorrectable").fix, "ask for a replacement"));
  CHECK(finding_of(sram, "gpu-memory-uncorrectable").commands.empty());

  const Diagnosis dram = diagnose_text(sample_query("    Volatile\n        DRAM Uncorrectable : 1"));
  CHECK(finding_of(dram, "gpu-memory-uncorrectable").commands ==
        Codes{"sudo nvidia-smi --gpu-reset -i 0000:10:00.0"});
}

TEST_CASE("GPUs under one power brake share a finding") {
  const Diagnosis diagnosis =
      diagnose_text("index, clocks_throttle_reasons.active\n0, 0x88\n1, 0x4\n2, 0x88\n");
  CHECK(alarms(diagnosis) == Codes{"gpu-slowdown"});
  CHECK(finding_of(diagnosis, "gpu-slowdown")
            .message.starts_with("GPUs 0 and 2: The system asserts the power brake"));
}

TEST_CASE("each error message of nvidia-smi has its code, and prose about one has none") {
  const std::vector<std::pair<std::string, std::string>> messages = {
      {"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", "driver-not-loaded"},
      {"NVIDIA-SMI couldn't find libnvidia-ml.so library in your system.", "driver-not-loaded"},
      {"Failed to initialize NVML: Unknown Error", "container-gpu-access-lost"},
      {"nvmlInit: Driver Not Loaded", "driver-not-loaded"},
      {"Failed to initialize NVML: Driver/library version mismatch", "driver-version-mismatch"},
      {"No devices were found", "gpu-init-failed"},
      {"Unable to determine the device handle for GPU 0000:05:00.0: GPU is lost.  Reboot", "gpu-off-bus"},
      {"Unable to determine the device handle for GPU2: 0000:05:00.0: GPU is lost.  Reboot", "gpu-off-bus"},
      {"Unable to determine the device handle for GPU0000:05:00.0: Unknown Error", "gpu-unreadable"},
      {"GetGpuFabricInfo[1]: GPU is lost", "gpu-off-bus"},
      {"0, NVIDIA L4, 23034, [GPU requires reset], [N/A]", "gpu-reset-required"},
      {"|  4  ERR!   On  | 00000000:83:00.0 Off |  ERR! |\n|ERR!  ERR! ERR!  ERR! / ERR! | 0MiB / 46068MiB | "
       "ERR! |",
       "gpu-unreadable"},
  };
  for (const auto& message : messages) {
    CAPTURE(message.first);
    CHECK(alarms(diagnose_text(message.first + "\n")) == Codes{message.second});
    CHECK(alarms(diagnose_text(fmt::format("Last year we once saw {}\n", before(message.first, "\n")))) ==
          Codes{});
  }
}

TEST_CASE("a failure in a log is history once nvidia-smi answers") {
  const std::string log =
      "Jan 20 10:18:26 node1 start.sh[77]: Failed to initialize NVML: Driver Not Loaded\n";
  CHECK(alarms(diagnose_text(log)) == Codes{"driver-not-loaded"});
  CHECK(alarms(diagnose_files({{"log", log}, {"query", sample_query("")}})) == Codes{});
}

TEST_CASE("GPUs with no driver fail, and GPUs kept for guests do not") {
  CHECK(has_finding(diagnose_text(sample_gpu_lspci(2, "\tKernel modules: nouveau, nvidia\n")),
                    "driver-not-loaded"));
  const std::string for_guests = sample_gpu_lspci(2, "\tKernel driver in use: vfio-pci\n");
  CHECK_FALSE(
      has_finding(diagnose_text(for_guests + "NVIDIA-SMI has failed because it couldn't communicate\n"),
                  "driver-not-loaded"));
}

TEST_CASE("a compute card on nouveau is held by another driver") {
  CHECK(alarms(diagnose_text(sample_gpu_lspci(1, "\tKernel driver in use: nouveau\n"))) ==
        Codes{"gpu-held-by-other-driver"});
  CHECK(alarms(diagnose_text(sample_gpu_lspci(1, "\tKernel driver in use: nvidia\n"))) == Codes{});
}

Diagnosis diagnose_listed(int on_bus, int attached, int shown) {
  std::string query = sample_query_header(attached);
  for (int gpu = 0; gpu < shown; ++gpu) {
    query += sample_query_block(gpu);
  }
  return diagnose_files({{"lspci", sample_gpu_lspci(on_bus)}, {"query", query}});
}

TEST_CASE("a GPU that a complete driver list lacks has failed to start") {
  CHECK(finding_of(diagnose_listed(4, 3, 3), "gpu-init-failed").devices ==
        std::vector{pci_address("0000:13:00.0")});
  CHECK(alarms(diagnose_listed(4, 3, 3)) == Codes{"gpu-init-failed"});
  CHECK(alarms(diagnose_listed(4, 4, 4)) == Codes{});
}

TEST_CASE("a count below the bus's is reported without guessing which GPU is missing") {
  std::string list;
  for (int gpu = 0; gpu < 3; ++gpu) {
    list += sample_links(gpu, "NVIDIA L40S", "");
  }
  CHECK(finding_of(diagnose_text(sample_gpu_lspci(4) + list), "gpu-init-failed").devices.empty());
  CHECK(alarms(diagnose_text(sample_gpu_lspci(3) + list)) == Codes{});
}

TEST_CASE("a trimmed paste and a container's share are no missing GPUs") {
  CHECK_FALSE(has_finding(diagnose_listed(4, 4, 3), "gpu-init-failed"));
  CHECK(alarms(diagnose_listed(4, 1, 1)) == Codes{});
}

TEST_CASE("a narrow link is a fault only beside wider siblings") {
  const std::string header = "index, name, pcie.link.width.current, pcie.link.width.max\n";
  const std::string narrow = "2, NVIDIA L40S, 8, 16\n";
  CHECK(alarms(diagnose_text(header + "0, NVIDIA L40S, 16, 16\n1, NVIDIA L40S, 16, 16\n" + narrow)) ==
        Codes{"pcie-link-width-degraded"});
  CHECK(alarms(diagnose_text(header + "0, NVIDIA L40S, 8, 16\n1, NVIDIA L40S, 8, 16\n" + narrow)) == Codes{});
  CHECK(alarms(diagnose_text(header + "0, NVIDIA A40, 16, 16\n1, NVIDIA A40, 16, 16\n" + narrow)) == Codes{});
}

}  // namespace
}  // namespace topotriage
