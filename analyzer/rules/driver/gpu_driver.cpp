// Whether the driver is loaded, matches its libraries and drives every GPU on the bus.
#include <algorithm>
#include <utility>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/gpu/gpu_findings.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

const NvmlError* find_nvml_error(const Machine& machine, NvmlFailure failure) {
  const auto& errors = machine.gpus.nvml_errors;
  const auto found = std::ranges::find(errors, failure, &NvmlError::failure);
  return found == errors.end() ? nullptr : &*found;
}

bool has_smi_answered(const Machine& machine) {
  return std::ranges::any_of(machine.gpus.records(), &Gpu::is_listed_by_driver);
}

bool is_unbound(const PciDevice* gpu) {
  return gpu->driver && gpu->driver->value.empty();
}

bool is_kept_for_guests(const PciDevice* gpu) {
  return gpu->driver && (contains(gpu->driver->value, "vfio") || gpu->driver->value == "pci-stub");
}

// On a host that passes all its GPUs to guests, or has none, nvidia-smi is meant to fail.
bool needs_driver(const Machine& machine) {
  const std::vector<const PciDevice*> gpus = machine.pci.of_kind(DeviceKind::gpu);
  return !is_known_to_have_no_gpu(machine) &&
         (gpus.empty() || !std::ranges::all_of(gpus, is_kept_for_guests));
}

Finding other_nvml_failure(const NvmlError& error) {
  Finding finding{.message = "nvidia-smi cannot start, although the driver may be loaded.",
                  .brief = "nvidia-smi fails",
                  .evidence = {error.evidence}};
  const std::string& text = error.evidence.text;
  if (contains(text, "libnvidia-ml") || contains(text, "Library Not Found")) {
    finding.fix = "Install the driver's libraries, or start the container with the NVIDIA runtime.";
  } else if (contains(text, "Permission") || contains(text, "blocked")) {
    finding.fix =
        "Give this user or container access to /dev/nvidia*, or run nvidia-smi as root on the host.";
  } else {
    finding.fix =
        "Run nvidia-smi on the host. If it works there, the container has lost its devices, which a systemd "
        "reload can cause: restart the container. If it does not, read the NVRM lines of the kernel log.";
  }
  return finding;
}

std::optional<Finding> find_unbound_gpus(const Machine& machine) {
  std::vector<const PciDevice*> gpus = machine.pci.of_kind(DeviceKind::gpu);
  std::erase_if(gpus, [](const PciDevice* gpu) { return gpu->reads_all_ones && gpu->reads_all_ones->value; });
  if (gpus.empty() || !std::ranges::all_of(gpus, is_unbound) || has_smi_answered(machine)) {
    return std::nullopt;
  }
  Finding finding{.message = fmt::format("No driver is bound to the {} on the bus.",
                                         gpus.size() == 1 ? "GPU" : count_of(gpus.size(), "GPU"))};
  for (const PciDevice* gpu : gpus) {
    finding.devices.push_back(gpu->address);
  }
  finding.evidence.push_back(gpus[0]->evidence);
  return finding;
}

// Other rules report a GPU that is dead or that another driver holds.
bool should_be_listed(const Machine& machine, const PciDevice& device) {
  const Gpu* gpu = machine.gpus.at_address(device.address);
  const bool has_other_driver =
      device.driver && !device.driver->value.empty() && device.driver->value != "nvidia";
  const bool is_dead =
      (device.reads_all_ones && device.reads_all_ones->value) ||
      (gpu != nullptr && (gpu->readings.get(GpuField::lost) || gpu->readings.get(GpuField::no_handle)));
  return !has_other_driver && !is_dead;
}

// A container or a Slurm job sees all of the host's PCI devices, and only its own GPUs in nvidia-smi.
Finding unlisted_gpus_finding(const Machine& machine, size_t on_bus, size_t listed,
                              const std::vector<const PciDevice*>& unlisted) {
  Finding finding{
      .message = fmt::format("The bus has {}, and the driver lists {}.", count_of(on_bus, "GPU"), listed),
      .brief = "missing from nvidia-smi"};
  if (machine.gpus.driver_count) {
    finding.evidence.push_back(machine.gpus.driver_count->evidence);
  }
  // Without addresses in the driver's list, any of them may be the missing one.
  if (unlisted.size() == on_bus - listed) {
    for (const PciDevice* device : unlisted) {
      finding.devices.push_back(device->address);
      finding.evidence.push_back(device->evidence);
    }
  }
  // The collector can tell whether the service runs only when it sees the host's processes.
  const bool is_host_view = machine.host.manifest_says("fm_process").has_value();
  if (std::ranges::any_of(unlisted, is_unbound) || (is_host_view && listed * 2 > on_bus)) {
    return finding;
  }
  const bool looks_like_a_share = !is_host_view && on_bus >= 4 && listed * 2 <= on_bus;
  finding.severity = looks_like_a_share ? Severity::info : Severity::warning;
  finding.message += " That is normal inside a container or a job that was given only some of them.";
  finding.fix =
      "Run nvidia-smi on the host, outside any job. If GPUs are missing there too, look for RmInitAdapter in "
      "the "
      "kernel log and power-cycle the node.";
  return finding;
}

// nvidia-smi also says "No devices were found" after it has named the GPUs that it cannot open.
bool has_named_dead_gpu(const Machine& machine) {
  return std::ranges::any_of(machine.gpus.records(), [](const Gpu* gpu) {
    return gpu->readings.get(GpuField::lost) || gpu->readings.get(GpuField::no_handle);
  });
}

}  // namespace

void check_driver_is_loaded(const Machine& machine, Verdicts& out) {
  if (!needs_driver(machine)) {
    return;
  }
  std::optional<Finding> finding = find_unbound_gpus(machine);
  if (const NvmlError* error = find_nvml_error(machine, NvmlFailure::driver_not_loaded)) {
    finding = finding.value_or(Finding{.message = "nvidia-smi cannot reach the NVIDIA kernel driver."});
    finding->evidence.insert(finding->evidence.begin(), error->evidence);
  }
  const auto is_driven = [](const PciDevice* gpu) { return gpu->driver && gpu->driver->value == "nvidia"; };
  if (finding) {
    finding->commands = {"sudo modprobe nvidia", "dkms status", "mokutil --sb-state"};
    out.fail(std::move(*finding));
  } else if (const NvmlError* error = find_nvml_error(machine, NvmlFailure::other)) {
    out.fail(other_nvml_failure(*error));
  } else if (has_smi_answered(machine) ||
             std::ranges::any_of(machine.pci.of_kind(DeviceKind::gpu), is_driven)) {
    out.pass();
  } else {
    out.skip(missing::gpu_query);
  }
}

// A desktop card may be meant to run on nouveau; a compute card, or one that nvidia-smi was asked about, is
// not.
void check_nouveau_holds_no_gpu(const Machine& machine, Verdicts& out) {
  constexpr uint32_t compute_class = 0x0302;
  Finding finding{.message = "nouveau is bound in place of NVIDIA's driver."};
  for (const PciDevice* gpu : machine.pci.of_kind(DeviceKind::gpu)) {
    const bool is_for_cuda = gpu->class_code.value_or(0) >> 8 == compute_class || machine.gpus.nvml_failure;
    if (gpu->driver && gpu->driver->value == "nouveau" && is_for_cuda) {
      finding.devices.push_back(gpu->address);
      finding.evidence.push_back(gpu->driver->evidence);
    }
  }
  if (const size_t held = finding.devices.size(); held > 0) {
    out.fail(std::move(finding), held);
  }
}

void check_libraries_match_driver(const Machine& machine, Verdicts& out) {
  const NvmlError* error = find_nvml_error(machine, NvmlFailure::version_mismatch);
  if (error == nullptr) {
    if (has_smi_answered(machine)) {
      out.pass();
    } else if (needs_driver(machine)) {
      out.skip(missing::gpu_query);
    }
    return;
  }
  const Fact<std::string>& loaded = machine.host.driver_version;
  const auto in_brackets = [](const std::string& version) { return fmt::format(" ({})", version); };
  Finding finding{.message = fmt::format("The NVML library{} does not match the loaded kernel driver{}.",
                                         error->library_version ? in_brackets(*error->library_version) : "",
                                         loaded ? in_brackets(loaded->value) : ""),
                  .brief = "nvidia-smi fails",
                  .evidence = {error->evidence}};
  if (loaded) {
    finding.evidence.push_back(loaded->evidence);
  }
  out.fail(std::move(finding));
}

void check_driver_lists_every_gpu(const Machine& machine, Verdicts& out) {
  if (const NvmlError* error = find_nvml_error(machine, NvmlFailure::no_devices);
      error != nullptr && needs_driver(machine) && !has_named_dead_gpu(machine)) {
    out.fail({.message = "The driver is loaded, but nvidia-smi finds no GPU that it could start.",
              .brief = "nvidia-smi finds no GPU",
              .evidence = {error->evidence}});
    return;
  }
  std::vector<const PciDevice*> unlisted;
  size_t listed = 0;
  for (const PciDevice* device : machine.pci.of_kind(DeviceKind::gpu)) {
    const Gpu* gpu = machine.gpus.at_address(device->address);
    if (gpu != nullptr && gpu->is_listed_by_driver) {
      ++listed;
    } else if (should_be_listed(machine, *device)) {
      unlisted.push_back(device);
    }
  }
  out.pass(listed);
  if (unlisted.empty()) {
    return;
  }
  const size_t on_bus = listed + unlisted.size();
  const Fact<int>& count = machine.gpus.driver_count;
  if (machine.gpus.has_complete_driver_list && listed > 0) {
    out.fail(unlisted_gpus_finding(machine, on_bus, listed, unlisted), unlisted.size());
  } else if (count && count->value > 0 && std::cmp_less(count->value, on_bus) &&
             std::cmp_greater_equal(count->value, listed)) {
    const auto driven = static_cast<size_t>(count->value);
    out.fail(unlisted_gpus_finding(machine, on_bus, driven, unlisted), on_bus - driven);
  } else {
    out.skip(missing::gpu_query, unlisted.size());
  }
}

}  // namespace topotriage
