#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

// Small synthetic inputs for the tests of the fabric.
namespace topotriage::fabric_inputs {

// One line of the journal, on 3 March.
inline std::string journal(std::string_view time, std::string_view tag, std::string_view message) {
  return fmt::format("Mar 03 {} node1 {}[71]: {}\n", time, tag, message);
}

// One line of fabricmanager.log or nvidia-imex.log, on the same day.
inline std::string logged(std::string_view time, std::string_view level, std::string_view message) {
  return fmt::format("[Mar 03 2025 {}] [{}] [tid 72] {}\n", time, level, message);
}

inline std::string good_start(std::string_view time) {
  return journal(time, "systemd", "Starting NVIDIA fabric manager service...") +
         journal(time, "nv-fabricmanager",
                 "Successfully configured all the available NVSwitches to route traffic.") +
         journal(time, "systemd", "Started NVIDIA fabric manager service.");
}

inline std::string failed_start(std::string_view time, std::string_view reason) {
  return journal(time, "systemd", "Starting NVIDIA fabric manager service...") +
         journal(time, "nv-fabricmanager", reason) +
         journal(time, "systemd", "nvidia-fabricmanager.service: Failed with result 'exit-code'.");
}

inline constexpr std::string_view mismatch =
    "fabric manager NVIDIA GPU driver interface version 570.86.15 don't match with driver version "
    "570.124.06. "
    "Please update with matching NVIDIA driver package.";

inline constexpr std::string_view nothing_to_do =
    "request to query NVSwitch device information from NVSwitch driver failed with error:WARNING Nothing to "
    "do "
    "[NV_WARN_NOTHING_TO_DO]";

inline std::string unit_status(std::string_view active, std::string_view unit = "nvidia-fabricmanager") {
  return fmt::format(
      "● {0}.service - NVIDIA service\n"
      "     Loaded: loaded (/lib/systemd/system/{0}.service; enabled; preset: enabled)\n"
      "     Active: {1}\n",
      unit, active);
}

// lspci -nn of a machine with these GPUs and third-generation NVSwitches.
inline std::string pci_listing(std::string_view gpu_id, int gpus, int nvswitches) {
  std::string text =
      "00:00.0 Host bridge [0600]: Intel Corporation Device [8086:09a2]\n"
      "00:01.0 PCI bridge [0604]: Intel Corporation Device [8086:352a]\n"
      "00:1f.0 ISA bridge [0601]: Intel Corporation Device [8086:1b81]\n";
  for (int i = 0; i < nvswitches; ++i) {
    text +=
        fmt::format("{:02x}:00.0 Bridge [0680]: NVIDIA Corporation Device [10de:22a3] (rev a1)\n", 0x05 + i);
  }
  for (int i = 0; i < gpus; ++i) {
    text += fmt::format("{:02x}:00.0 3D controller [0302]: NVIDIA Corporation Device [10de:{}] (rev a1)\n",
                        0x20 + i, gpu_id);
  }
  return text;
}

inline std::string hgx_h100_listing() {
  return pci_listing("2330", 8, 4);
}

inline constexpr std::string_view rack_uuid = "7b1c0e5a-0000-4000-8000-00000000000a";

struct QueriedGpu {
  std::string name = "NVIDIA GB200";
  std::string state = "Completed";
  std::string status = "Success";
  std::string clique = "7";
  std::string cluster{rack_uuid};
  std::string health = "Summary : Healthy";
};

// nvidia-smi -q, cut down to the fabric.
inline std::string gpu_query(const std::vector<QueriedGpu>& gpus) {
  std::string text = fmt::format(
      "==============NVSMI LOG==============\n\n"
      "Driver Version : 570.124.06\n\nAttached GPUs : {}\n",
      gpus.size());
  int index = 0;
  for (const QueriedGpu& gpu : gpus) {
    text += fmt::format(
        "GPU 00000000:{0:02X}:00.0\n"
        "    Product Name : {1}\n"
        "    GPU UUID : GPU-00000000-0000-0000-0000-0000000000{0:02x}\n"
        "    Fabric\n"
        "        State : {2}\n"
        "        Status : {3}\n"
        "        CliqueId : {4}\n"
        "        ClusterUUID : {5}\n"
        "        Health\n"
        "            {6}\n"
        "    Processes : None\n\n",
        0x20 + index++, gpu.name, gpu.state, gpu.status, gpu.clique, gpu.cluster, gpu.health);
  }
  return text;
}

}  // namespace topotriage::fabric_inputs
