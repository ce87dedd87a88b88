// `nvidia-smi topo -m`, `-q` and `nvlink -s`, in the layout of driver 580.
#include <algorithm>
#include <stdexcept>

#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "tools/generator/output.h"

namespace topotriage::generator {
namespace {

using Devices = std::vector<const Device*>;

int active_nvlinks(const Server& server, const Device& gpu) {
  return server.fabric == Fabric::none ? 0
                                       : gpu.part->nvlinks - static_cast<int>(gpu.inactive_nvlinks.size());
}

const Device* common_bridge(const Device& one, const Device& other) {
  const Device* bridge = one.parent;
  while (bridge != nullptr && !other.path.starts_with(bridge->path + "/")) {
    bridge = bridge->parent;
  }
  return bridge;
}

std::string matrix_cell(const Server& server, const Device& one, const Device& other, int gpus) {
  if (&one == &other) {
    return " X ";
  }
  if (const int links = std::min(active_nvlinks(server, one), active_nvlinks(server, other)); links > 0) {
    return fmt::format("NV{}", server.fabric == Fabric::direct ? links / (gpus - 1) : links);
  }
  if (common_bridge(one, other) != nullptr) {
    return one.parent->parent == other.parent->parent ? "PIX" : "PXB";
  }
  if (split(one.path, '/')[2] == split(other.path, '/')[2]) {
    return "PHB";
  }
  return one.numa_node == other.numa_node ? "NODE" : "SYS";
}

constexpr std::string_view matrix_legend = R"(
Legend:

  X    = Self
  SYS  = Connection traversing PCIe as well as the SMP interconnect between NUMA nodes (e.g., QPI/UPI)
  NODE = Connection traversing PCIe as well as the interconnect between PCIe Host Bridges within a NUMA node
  PHB  = Connection traversing PCIe as well as a PCIe Host Bridge (typically the CPU)
  PXB  = Connection traversing multiple PCIe bridges (without traversing the PCIe Host Bridge)
  PIX  = Connection traversing at most a single PCIe bridge
  NV#  = Connection traversing a bonded set of # NVLinks
)";

std::string topology_matrix(const Server& server, const Devices& gpus) {
  Devices columns = gpus;
  std::vector<std::string> labels;
  labels.reserve(gpus.size());
  for (size_t index = 0; index < gpus.size(); ++index) {
    labels.push_back(fmt::format("GPU{}", index));
  }
  std::string nic_legend;
  for (const Device* device : server.sorted()) {
    if (device->is_rdma()) {
      labels.push_back(fmt::format("NIC{}", columns.size() - gpus.size()));
      columns.push_back(device);
      nic_legend += fmt::format("  {}: {}\n", labels.back(), device->name);
    }
  }
  std::string text =
      fmt::format("\t\x1b[4m{}\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\x1b[0m\n", fmt::join(labels, "\t"));
  for (size_t row = 0; row < columns.size(); ++row) {
    text += labels[row];
    for (const Device* column : columns) {
      text += "\t" + matrix_cell(server, *columns[row], *column, static_cast<int>(gpus.size()));
    }
    const int node = std::max(columns[row]->numa_node, 0);
    text += row < gpus.size() ? fmt::format("\t{}-{}\t{}\t\tN/A\n", node * 64, node * 64 + 63, node)
                              : "\t\t\t\t\n";
  }
  text += matrix_legend;
  return nic_legend.empty() ? text : text + "\nNIC Legend:\n\n" + nic_legend + "\n";
}

// From Hopper on a GPU registers with Fabric Manager, and stays registered when that is killed.
Fields fabric_fields(const Server& server, const Device& gpu) {
  const bool rack = server.fabric == Fabric::rack;
  const bool registers =
      rack || (server.fabric == Fabric::baseboard && gpu.part->family != GpuFamily::ampere);
  const bool started =
      server.fabric_manager == FabricManager::running || server.fabric_manager == FabricManager::killed;
  const bool completed = rack || (registers && started);
  const bool has_health = completed && gpu.part->family == GpuFamily::blackwell;
  const auto when = [](bool known, const std::string& value) { return known ? value : "N/A"; };
  return {
      {"Fabric/State", when(registers, completed ? "Completed" : "In Progress")},
      {"Fabric/Status", when(completed, "Success")},
      {"Fabric/CliqueId", when(completed, rack ? "32766" : "0")},
      {"Fabric/ClusterUUID", when(completed, rack ? uuid_of(fmt::format("rack {}", server.rack))
                                                  : "00000000-0000-0000-0000-000000000000")},
      {"Fabric/Health/Summary", when(has_health, "Healthy")},
      {"Fabric/Health/Bandwidth", when(rack, "Full")},
      {"Fabric/Health/Route Recovery in progress", when(rack, "False")},
      {"Fabric/Health/Route Unhealthy", when(rack, "False")},
      {"Fabric/Health/Access Timeout Recovery", when(has_health, "False")},
      {"Fabric/Health/Incorrect Configuration", when(rack, "None")},
  };
}

std::string bus_id(const Device& gpu) {
  const Address& at = gpu.address;
  return fmt::format("{:08X}:{:02X}:{:02X}.{}", at.domain, at.bus, at.device, at.function);
}

// Keys are paths through the nesting.
Fields query_fields(const Server& server, const Device& gpu) {
  const Link host = gpu.parent != nullptr ? gpu.parent->capable : gpu.capable;
  Fields fields = {
      {"Product Name", std::string(gpu.part->product)},
      {"Serial Number", gpu.serial},
      {"GPU UUID", gpu.uuid},
      {"VBIOS Version", fmt::format("9{}.00.74.00.01", gpu.part->generation + 1)},
      {"Platform Info/Module Id", std::to_string(*parse_integer(after(gpu.name, "gpu")) + 1)},
      {"GPU Recovery Action", "None"},
      {"PCI/Device Id", fmt::format("0x{:04X}{:04X}", gpu.part->device, gpu.part->vendor)},
      {"PCI/Bus Id", bus_id(gpu)},
      {"PCI/GPU Link Info/PCIe Generation/Max",
       std::to_string(std::min(gpu.capable.generation, host.generation))},
      {"PCI/GPU Link Info/PCIe Generation/Current", std::to_string(gpu.link.generation)},
      {"PCI/GPU Link Info/Link Width/Max", fmt::format("{}x", gpu.capable.width)},
      {"PCI/GPU Link Info/Link Width/Current", fmt::format("{}x", gpu.link.width)},
      {"Performance State", "P0"},
      {"Clocks Event Reasons/HW Slowdown", "Not Active"},
      {"Clocks Event Reasons/HW Slowdown/HW Thermal Slowdown", "Not Active"},
      {"Clocks Event Reasons/HW Slowdown/HW Power Brake Slowdown", "Not Active"},
      {"Clocks Event Reasons/SW Thermal Slowdown", "Not Active"},
      {"ECC Errors/Volatile/SRAM Uncorrectable Parity", "0"},
      {"ECC Errors/Volatile/SRAM Uncorrectable SEC-DED", "0"},
      {"ECC Errors/Volatile/DRAM Uncorrectable", "0"},
      {"ECC Errors/Aggregate/DRAM Uncorrectable", "0"},
      {"ECC Errors/Aggregate/SRAM Threshold Exceeded", "No"},
      {"Remapped Rows/Correctable Error", "0"},
      {"Remapped Rows/Uncorrectable Error", "0"},
      {"Remapped Rows/Pending", "No"},
      {"Remapped Rows/Remapping Failure Occurred", "No"},
  };
  std::ranges::copy(fabric_fields(server, gpu), std::back_inserter(fields));
  for (const auto& change : gpu.smi_changes) {
    const auto matches = [&](const auto& field) { return path_ends_with(field.first, change.first); };
    if (std::ranges::count_if(fields, matches) != 1) {
      throw std::runtime_error(fmt::format("\"{}\" does not name one line of nvidia-smi -q", change.first));
    }
    std::ranges::find_if(fields, matches)->second = change.second;
  }
  return fields;
}

std::string query_line(size_t depth, std::string_view key, std::string_view value) {
  return fmt::format("{:<41} : {}\n", std::string(4 * depth, ' ') + std::string(key), value);
}

std::string query_text(const Server& server, const Devices& gpus) {
  std::string text = "\n==============NVSMI LOG==============\n\n" +
                     query_line(0, "Timestamp", "Mon Mar  2 04:00:00 2026") +
                     query_line(0, "Driver Version", server.driver) + query_line(0, "CUDA Version", "13.0") +
                     "\n" + query_line(0, "Attached GPUs", std::to_string(gpus.size()));
  for (const Device* gpu : gpus) {
    text += fmt::format("GPU {}\n", bus_id(*gpu));
    const Fields fields = query_fields(server, *gpu);
    std::vector<std::string_view> previous;
    for (const auto& [path, value] : fields) {
      const std::vector<std::string_view> keys = split(path, '/');
      for (size_t depth = std::ranges::mismatch(keys, previous).in1 - keys.begin(); depth + 1 < keys.size();
           ++depth) {
        text += fmt::format("{}{}\n", std::string(4 * (depth + 1), ' '), keys[depth]);
      }
      text += query_line(keys.size(), keys.back(), value);
      previous = keys;
    }
    text += "\n";
  }
  return text;
}

std::string nvlink_status(const Server& server, const Devices& gpus) {
  static const std::map<GpuFamily, std::string_view> speeds = {{GpuFamily::ampere, "25 GB/s"},
                                                               {GpuFamily::hopper, "26.562 GB/s"},
                                                               {GpuFamily::blackwell, "53.125 GB/s"}};
  std::string text;
  for (size_t index = 0; index < gpus.size(); ++index) {
    const Device& gpu = *gpus[index];
    text += fmt::format("GPU {}: {} (UUID: {})\n", index, gpu.part->product, gpu.uuid);
    if (gpu.part->nvlinks == 0) {
      text += "Device does not have or support Nvlink\n";
    } else if (active_nvlinks(server, gpu) == 0) {
      text += "NVML: Unable to retrieve NVLink information as all links are inActive\n";
    } else {
      for (int link = 0; link < gpu.part->nvlinks; ++link) {
        text += fmt::format("\t Link {}: {}\n", link,
                            gpu.inactive_nvlinks.contains(link) ? "<inactive>" : speeds.at(gpu.part->family));
      }
    }
  }
  return text;
}

}  // namespace

std::vector<Command> nvidia_smi_commands(const Server& server) {
  const Devices gpus = server.sorted(Kind::gpu);
  std::vector<Command> result = {
      {"nvidia-smi-topo.txt", "nvidia-smi topo -m", topology_matrix(server, gpus)},
      {"nvidia-smi-query.txt", "nvidia-smi -q", query_text(server, gpus)},
      {"nvidia-smi-nvlink-status.txt", "nvidia-smi nvlink -s", nvlink_status(server, gpus)},
  };
  // One lost GPU hides all the others.
  const auto lost = std::ranges::find_if(gpus, &Device::lost);
  for (Command& command : result) {
    if (gpus.empty()) {
      command.output = "No devices were found\n";
      command.exit_code = 6;
    } else if (lost != gpus.end()) {
      command.output = fmt::format(
          "Unable to determine the device handle for GPU{}: {}: GPU is lost.  Reboot the system to recover "
          "this GPU\n",
          lost - gpus.begin(), (*lost)->address);
      command.exit_code = 15;
    }
  }
  return result;
}

}  // namespace topotriage::generator
