#include "analyzer/model/platform/platform.h"

#include <algorithm>

#include "analyzer/model/gpu/clique.h"
#include "analyzer/model/machine.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr int gpus_on_baseboard = 8;
constexpr int gpus_on_small_board = 4;

// What the input shows of the hardware, gathered once.
struct PlatformSigns {
  const GpuFamily* family = nullptr;
  int gpus = 0;
  bool is_count_known = false;
  int nvswitches = 0;
  bool has_switch_manager = false;
  bool is_bus_listed = false;
  std::optional<bool> is_guest;
  bool is_any_attached = false;
  bool is_any_waiting = false;
  bool is_multi_node = false;
  bool has_switched_matrix = false;
  bool has_logged_switches = false;

  bool has_mount(GpuMount mount) const { return family != nullptr && family->mount == mount; }
  bool has_whole_board() const { return gpus > gpus_on_small_board; }

  // A ninth GPU is a display card, not a second board.
  int boards() const { return std::max(1, (gpus + gpus_on_baseboard - 2) / gpus_on_baseboard); }
};

const GpuFamily* family_of_gpu(const Gpu& gpu, const PciTree& pci) {
  const PciDevice* device = gpu.address ? pci.find(*gpu.address) : nullptr;
  if (device != nullptr && device->device_id) {
    if (const GpuFamily* family = gpu_family_of_id(*device->device_id)) {
      return family;
    }
  }
  return gpu_family_of_name(gpu.name.value_or(device != nullptr ? device->model : ""));
}

// A display card beside an HGX board does not make the machine a PCIe box.
const GpuFamily* main_gpu_family(const Machine& machine) {
  const GpuFamily* card = nullptr;
  for (const Gpu* gpu : machine.gpus.records()) {
    const GpuFamily* family = family_of_gpu(*gpu, machine.pci);
    if (family != nullptr && family->mount != GpuMount::card) {
      return family;
    }
    card = family != nullptr ? family : card;
  }
  return card;
}

// Only switches join more than four GPUs by six links or more each way.
bool is_switched_matrix(const Matrix& matrix) {
  constexpr int fewest_switched_links = 6;
  if (std::ssize(matrix.gpus) <= gpus_on_small_board || matrix.cells.empty()) {
    return false;
  }
  const auto is_nvlink = [](const std::string& cell) { return cell.starts_with("NV"); };
  return matrix.max_nvlinks >= fewest_switched_links &&
         std::ranges::any_of(matrix.cells, [&](const auto& row) {
           return std::ranges::count_if(row, is_nvlink) > gpus_on_small_board;
         });
}

PlatformSigns gather_platform_signs(const Machine& machine) {
  PlatformSigns signs;
  signs.family = main_gpu_family(machine);
  signs.is_bus_listed = machine.pci.is_complete && !machine.pci.devices.empty();
  signs.gpus = std::max({static_cast<int>(machine.gpus.all.size()), machine.gpus.total.value_or(0),
                         machine.matrix ? static_cast<int>(machine.matrix->gpus.size()) : 0});
  signs.is_count_known = signs.is_bus_listed || machine.gpus.total || machine.matrix;
  signs.nvswitches = static_cast<int>(machine.pci.of_kind(DeviceKind::nvswitch).size());
  signs.has_switch_manager = !machine.pci.of_kind(DeviceKind::nic_switch_manager).empty();
  signs.is_guest = machine.virtualization_given ? machine.virtualization_given : machine.host.is_guest;
  signs.has_switched_matrix = machine.matrix && is_switched_matrix(*machine.matrix);
  for (const Gpu* gpu : machine.gpus.records()) {
    const std::optional<Clique> clique = clique_of(gpu->fabric);
    signs.is_any_attached |= is_attached(gpu->fabric);
    signs.is_any_waiting |= has_state(gpu->fabric, FabricState::in_progress);
    signs.is_multi_node |= clique && clique->is_multi_node();
  }
  signs.has_logged_switches = std::ranges::any_of(machine.timeline.events, [](const LogEvent& event) {
    return event.kind == "sxid" || event.kind == "fm-configured" || event.kind == "fm-nvlink5-detected" ||
           event.kind == "fm-switch-count";
  });
  return signs;
}

std::string hgx_name(const PlatformSigns& signs) {
  if (!signs.has_mount(GpuMount::board) && !signs.has_mount(GpuMount::managed_board)) {
    return "NVSwitch system";
  }
  return signs.family->name == "SXM3" ? "HGX-2" : fmt::format("HGX {}", signs.family->name);
}

// The switches, or the ConnectX that manages them, are on this machine's bus.
Platform platform_with_switches(const PlatformSigns& signs) {
  Platform platform{
      .name = hgx_name(signs), .needs_fabric_manager = true, .is_switched = signs.has_whole_board()};
  if (signs.nvswitches > 0) {
    platform.reason = fmt::format("the PCI bus has {}", count_of(signs.nvswitches, "NVSwitch", "NVSwitches"));
  } else {
    platform.reason = "the PCI bus has the ConnectX that manages NVSwitches";
    platform.mount = GpuMount::managed_board;
  }
  if (signs.has_whole_board() && signs.is_bus_listed) {
    platform.expected_gpus = signs.boards() * gpus_on_baseboard;
    if (signs.has_mount(GpuMount::board)) {
      platform.expected_nvswitches = signs.boards() * signs.family->nvswitches_per_board;
    }
  } else if (signs.gpus == gpus_on_baseboard && signs.has_mount(GpuMount::board) &&
             signs.nvswitches + 1 == signs.family->nvswitches_per_board) {
    // "lspci | grep NVIDIA" keeps every switch, and nobody shortens a paste by just one of them.
    platform.expected_nvswitches = signs.family->nvswitches_per_board;
  }
  return platform;
}

Platform rack_platform(const PlatformSigns& signs) {
  const bool is_in_rack = signs.is_multi_node || signs.is_any_waiting;
  return {.name = signs.family == nullptr ? "NVL tray" : fmt::format("{} NVL tray", signs.family->name),
          .needs_fabric_manager = false,
          .reason = "it runs on the rack's switch trays, not on a compute tray",
          .is_switched = is_in_rack,
          .mount = GpuMount::rack};
}

Platform switchless_platform(std::optional<std::string> name, std::string reason) {
  return {.name = std::move(name), .needs_fabric_manager = false, .reason = std::move(reason)};
}

// A guest with no switches is either in the host's fabric, or should have been given them.
Platform guest_platform(const PlatformSigns& signs) {
  Platform platform{.name = hgx_name(signs) + " guest"};
  // Without root, the ConnectX that manages NVSwitches looks like any other.
  const bool may_hide_switches = !signs.is_bus_listed || signs.has_mount(GpuMount::managed_board);
  if (may_hide_switches || signs.is_any_waiting) {
    platform.reason = "a guest needs it only if the NVSwitches are passed through, and the input shows none";
  } else {
    platform.needs_fabric_manager = false;
    platform.reason = "this guest has no NVSwitch, so any fabric is managed by its host";
  }
  platform.is_switched = signs.has_whole_board() && (signs.is_any_attached || signs.has_switched_matrix);
  return platform;
}

// SXM GPUs, or a matrix that only switches give, with no switch in sight.
Platform baseboard_platform(const PlatformSigns& signs) {
  // A guest that has a whole board is nearly always given its switches too, unless its bus shows otherwise.
  if (signs.is_guest.value_or(false) && (signs.is_bus_listed || !signs.has_whole_board())) {
    return guest_platform(signs);
  }
  if (signs.has_whole_board()) {
    Platform platform{.name = hgx_name(signs),
                      .needs_fabric_manager = true,
                      .reason = fmt::format("only NVSwitches join {} GPUs of this kind", signs.gpus),
                      .is_switched = true};
    if (signs.is_bus_listed && signs.is_guest.has_value() && signs.family != nullptr) {
      platform.expected_gpus = signs.boards() * gpus_on_baseboard;
      if (signs.has_mount(GpuMount::board) && !signs.is_any_attached) {
        platform.expected_nvswitches = signs.boards() * signs.family->nvswitches_per_board;
      }
    }
    return platform;
  }
  if (signs.is_bus_listed && signs.has_mount(GpuMount::board) && !signs.is_any_waiting) {
    return switchless_platform(fmt::format("{}-GPU {}", signs.gpus, hgx_name(signs)),
                               "the PCI bus has no NVSwitch");
  }
  return {.reason = "GPUs of this kind come with and without NVSwitches, and the input does not show which"};
}

Platform platform_of_signs(const PlatformSigns& signs) {
  if (signs.nvswitches > 0 || signs.has_switch_manager) {
    return platform_with_switches(signs);
  }
  if (signs.has_mount(GpuMount::rack) ||
      (signs.is_multi_node && signs.family == nullptr && !signs.has_logged_switches)) {
    return rack_platform(signs);
  }
  if (signs.has_mount(GpuMount::superchip)) {
    return signs.is_multi_node ? rack_platform(signs)
                               : switchless_platform("GH200", "a Grace Hopper superchip has no NVSwitch");
  }
  if (signs.has_mount(GpuMount::card)) {
    return switchless_platform(signs.gpus == 1 ? "PCIe GPU" : "PCIe GPUs", "PCIe cards have no NVSwitch");
  }
  if (signs.has_mount(GpuMount::mesh)) {
    return switchless_platform("NVLink mesh", "these GPUs are linked directly, with no NVSwitch");
  }
  if (signs.is_count_known && signs.gpus == 1) {
    return switchless_platform(std::nullopt, "one GPU needs no fabric");
  }
  if (signs.family != nullptr || signs.has_switched_matrix) {
    return baseboard_platform(signs);
  }
  if (signs.is_bus_listed) {
    return switchless_platform(std::nullopt, "the PCI bus has no NVSwitch");
  }
  return {.reason = "the input does not show whether there are NVSwitches"};
}

}  // namespace

Platform identify_platform(const Machine& machine) {
  const PlatformSigns signs = gather_platform_signs(machine);
  Platform platform = platform_of_signs(signs);
  if (!platform.needs_fabric_manager.has_value() && signs.has_logged_switches) {
    platform.needs_fabric_manager = true;
    platform.reason = "the logs show NVSwitches";
  }
  if (!platform.mount && signs.family != nullptr) {
    platform.mount = signs.family->mount;
  }
  platform.has_one_gpu = signs.is_count_known && signs.gpus == 1;
  return platform;
}

}  // namespace topotriage
