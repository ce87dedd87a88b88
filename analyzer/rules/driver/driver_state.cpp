#include "analyzer/rules/driver/driver_state.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "analyzer/rules/core/gpu_access.h"
#include "analyzer/rules/core/gpu_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// PCI IDs, and a branch that is late enough to know every GPU among them.
struct SupportedIds {
  uint16_t first = 0;
  uint16_t last = 0;
  int branch = 0;
};

constexpr auto supported_ids = std::to_array<SupportedIds>({
    {0x1e00, 0x22ff, 535},  // Turing, and the larger chips of Ampere
    {0x2330, 0x2331, 535},  // H100
    {0x2300, 0x28ff, 570},  // the rest of Ampere, Hopper and Ada
    {0x2335, 0x2335, 550},  // H200
});

bool is_kept_for_guests(const PciDevice* gpu) {
  return gpu->driver && (contains(gpu->driver->value, "vfio") || gpu->driver->value == "pci-stub");
}

}  // namespace

bool needs_driver(const Machine& machine) {
  const std::vector<const PciDevice*> gpus = machine.pci.of_kind(DeviceKind::gpu);
  return !is_known_to_have_no_gpu(machine) &&
         (gpus.empty() || !std::ranges::all_of(gpus, is_kept_for_guests));
}

bool is_module_loaded(const Machine& machine) {
  const auto is_driven = [](const PciDevice* gpu) { return gpu->driver && gpu->driver->value == "nvidia"; };
  const Fact<std::vector<std::string>>& modules = machine.host.modules;
  return has_smi_answered(machine) || machine.gpus.driver_version ||
         std::ranges::any_of(machine.pci.of_kind(DeviceKind::gpu), is_driven) ||
         (modules && std::ranges::count(modules->value, "nvidia") > 0) ||
         find_nvml_error(machine, NvmlFailure::no_devices) != nullptr ||
         find_nvml_error(machine, NvmlFailure::version_mismatch) != nullptr;
}

bool have_come_up(const Machine& machine, const std::vector<Address>& gpus) {
  return !gpus.empty() && std::ranges::all_of(gpus, [&](Address address) {
    const Gpu* gpu = machine.gpus.at_address(address);
    return gpu != nullptr && gpu->is_queried && gpu->performance_state;
  });
}

bool is_outranked_install_line(const Machine& machine, const LogEvent& event) {
  const bool has_newer_log = event.rule->log == LogKind::kernel && !machine.timeline.kernel_logs.empty();
  return is_from_install_log(event) && (is_module_loaded(machine) || machine.timeline.driver_load ||
                                        has_newer_log || has_install_completed_since(machine, event));
}

bool has_install_completed_since(const Machine& machine, const LogEvent& event) {
  return std::ranges::any_of(machine.timeline.of_kind(event::install_complete),
                             [&](const LogEvent* install) { return comes_after(install->last, event.last); });
}

bool is_wrongly_called_unsupported(const Machine& machine, const LogEvent& event) {
  if (event.kind != event::gpu_unsupported) {
    return false;
  }
  const std::optional<uint16_t> id = parse_hex<uint16_t>(logged_detail(event, "id"));
  const std::string logged(before(logged_detail(event, "version"), "."));
  const std::optional<int> branch =
      parse_integer(logged.empty() ? driver_branch(machine).value_or("") : logged);
  return id && branch && std::ranges::any_of(supported_ids, [&](const SupportedIds& ids) {
           return *id >= ids.first && *id <= ids.last && *branch >= ids.branch;
         });
}

bool is_believed_refusal(const Machine& machine, const LogEvent& event) {
  // A load that a signal interrupted also ends in "no firmware image found".
  const bool was_interrupted = event.kind == event::gsp_firmware_not_found &&
                               !machine.timeline.of_kind(event::gsp_load_interrupted).empty() &&
                               machine.timeline.of_kind(event::gsp_firmware_missing).empty();
  const bool is_up = event.device ? have_come_up(machine, {*event.device})
                                  : event.kind == event::gsp_firmware_not_found && has_smi_answered(machine);
  return event.rule->is_in(group::gpu_refused) && !was_interrupted && !is_up &&
         !is_outranked_install_line(machine, event) && !is_wrongly_called_unsupported(machine, event);
}

std::optional<std::string> driver_branch(const Machine& machine) {
  const Software& software = machine.software;
  const Package* package = software.package_starting("nvidia-driver");
  std::string_view version;
  if (machine.host.driver_version) {
    version = machine.host.driver_version->value;
  } else if (package != nullptr) {
    version = package->version;
  } else if (!software.dkms_modules.empty()) {
    version = software.dkms_modules.back().version;
  }
  const std::string_view branch = before(version, ".");
  return parse_integer(branch) ? std::optional<std::string>(branch) : std::nullopt;
}

}  // namespace topotriage
