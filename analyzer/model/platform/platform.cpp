#include "analyzer/model/platform/platform.h"

#include <algorithm>

#include "analyzer/model/gpu/clique.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

constexpr int gpus_on_baseboard = 8;
constexpr int gpus_on_small_board = 4;

// What the input shows of the hardware, gathered once.
struct PlatformSigns {
  const GpuModel* model = nullptr;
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

  bool has_mount(GpuMount mount) const { return model != nullptr && model->mount == mount; }
  bool has_whole_board() const { return gpus > gpus_on_small_board; }

  // A ninth GPU is a display card, not a second board.
  int boards() const { return std::max(1, (gpus + gpus_on_baseboard - 2) / gpus_on_baseboard); }
};

const GpuModel* model_of_gpu(const Gpu& gpu, const PciTree& pci) {
  const PciDevice* device = gpu.address ? pci.find(*gpu.address) : nullptr;
  if (device != nullptr && device->device_id) {
    if (const GpuModel* model = gpu_model_of_id(*device->device_id)) {
      return model;
    }
  }
  const std::string name = gpu.name.value_or(device != nullptr ? device->model : "");
  return contains(name, "...") ? nullptr : gpu_model_of_name(name);  // the cut may have taken "PCIe" or "NVL"
}

// A display card beside an HGX board does not make the machine a PCIe box.
const GpuModel* main_gpu_model(const PlatformSources& sources) {
  const GpuModel* card = nullptr;
  for (const Gpu* gpu : sources.gpus.records()) {
    const GpuModel* model = model_of_gpu(*gpu, sources.pci);
    if (model != nullptr && model->mount != GpuMount::card) {
      return model;
    }
    card = model != nullptr ? model : card;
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

PlatformSigns gather_platform_signs(const PlatformSources& sources) {
  PlatformSigns signs;
  signs.model = main_gpu_model(sources);
  signs.is_bus_listed = sources.pci.is_complete && !sources.pci.devices.empty();
  signs.gpus = std::max({static_cast<int>(sources.gpus.all.size()), sources.gpus.total.value_or(0),
                         sources.matrix ? static_cast<int>(sources.matrix->gpus.size()) : 0});
  signs.is_count_known = signs.is_bus_listed || sources.gpus.total || sources.matrix;
  signs.nvswitches = static_cast<int>(sources.pci.of_kind(DeviceKind::nvswitch).size());
  signs.has_switch_manager = !sources.pci.of_kind(DeviceKind::nic_switch_manager).empty();
  signs.is_guest = sources.is_guest;
  signs.has_switched_matrix = sources.matrix && is_switched_matrix(*sources.matrix);
  for (const Gpu* gpu : sources.gpus.records()) {
    const std::optional<Clique> clique = clique_of(gpu->fabric);
    signs.is_any_attached |= is_attached(gpu->fabric);
    signs.is_any_waiting |= has_state(gpu->fabric, FabricState::in_progress);
    signs.is_multi_node |= clique && clique->is_multi_node();
  }
  signs.has_logged_switches = std::ranges::any_of(sources.timeline.events, [](const LogEvent& event) {
    return event.kind == event::sxid || event.kind == event::fm_configured ||
           event.kind == event::fm_nvlink5_detected || event.kind == event::fm_switch_count;
  });
  return signs;
}

std::string hgx_name(const PlatformSigns& signs) {
  if (!signs.has_mount(GpuMount::board) && !signs.has_mount(GpuMount::managed_board)) {
    return "NVSwitch system";
  }
  return std::string(signs.model->platform);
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
      platform.expected_nvswitches = signs.boards() * signs.model->nvswitches_per_board;
    }
  } else if (signs.gpus == gpus_on_baseboard && signs.has_mount(GpuMount::board) &&
             signs.nvswitches + 1 == signs.model->nvswitches_per_board) {
    // "lspci | grep NVIDIA" keeps every switch, and nobody shortens a paste by just one of them.
    platform.expected_nvswitches = signs.model->nvswitches_per_board;
  }
  return platform;
}

Platform rack_platform(const PlatformSigns& signs) {
  const bool is_in_rack = signs.is_multi_node || signs.is_any_waiting;
  return {.name = std::string(signs.model == nullptr ? "NVL tray" : signs.model->platform),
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
    if (signs.is_bus_listed && signs.is_guest.has_value() && signs.model != nullptr) {
      platform.expected_gpus = signs.boards() * gpus_on_baseboard;
      if (signs.has_mount(GpuMount::board) && !signs.is_any_attached) {
        platform.expected_nvswitches = signs.boards() * signs.model->nvswitches_per_board;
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
      (signs.is_multi_node && signs.model == nullptr && !signs.has_logged_switches)) {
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
  if (signs.model != nullptr || signs.has_switched_matrix) {
    return baseboard_platform(signs);
  }
  if (signs.is_bus_listed) {
    return switchless_platform(std::nullopt, "the PCI bus has no NVSwitch");
  }
  return {.reason = "the input does not show whether there are NVSwitches"};
}

}  // namespace

Platform identify_platform(const PlatformSources& sources) {
  const PlatformSigns signs = gather_platform_signs(sources);
  Platform platform = platform_of_signs(signs);
  if (!platform.needs_fabric_manager.has_value() && signs.has_logged_switches) {
    platform.needs_fabric_manager = true;
    platform.reason = "the logs show NVSwitches";
  }
  if (!platform.mount && signs.model != nullptr) {
    platform.mount = signs.model->mount;
  }
  platform.has_one_gpu = signs.is_count_known && signs.gpus == 1;
  return platform;
}

}  // namespace topotriage
