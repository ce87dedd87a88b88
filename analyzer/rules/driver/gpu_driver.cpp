// Whether the driver is loaded, matches its libraries and drives every GPU on the bus.
#include <algorithm>
#include <utility>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/gpu_findings.h"
#include "analyzer/rules/core/verdicts.h"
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

void report_other_nvml_failure(const NvmlError& error, Verdicts& out) {
  const FindingBuilder finding = out.fail(Subject::host())
                                     .say("nvidia-smi cannot start, although the driver may be loaded.")
                                     .brief("nvidia-smi fails")
                                     .cite(error.evidence);
  const std::string& text = error.evidence.text;
  if (contains(text, "libnvidia-ml") || contains(text, "Library Not Found")) {
    finding.advise(Action::reconfigure,
                   "Install the driver's libraries, or start the container with the NVIDIA runtime.");
  } else if (contains(text, "Permission") || contains(text, "blocked")) {
    finding.advise(
        Action::reconfigure,
        "Give this user or container access to /dev/nvidia*, or run nvidia-smi as root on the host.");
  } else {
    finding.advise(
        Action::collect_more,
        "Run nvidia-smi on the host. If it works there, the container has lost its devices, which a systemd "
        "reload can cause: restart the container. If it does not, read the NVRM lines of the kernel log.");
  }
}

// Empty unless that is so of all that answer on the bus.
std::vector<Address> find_unbound_gpus(const Machine& machine) {
  std::vector<Address> unbound;
  for (const PciDevice* gpu : machine.pci.of_kind(DeviceKind::gpu)) {
    if (gpu->is_dead()) {
      continue;
    }
    if (!is_unbound(gpu)) {
      return {};
    }
    unbound.push_back(gpu->address);
  }
  return has_smi_answered(machine) ? std::vector<Address>() : unbound;
}

void report_absent_driver(const Machine& machine, const std::vector<Address>& unbound, const NvmlError* error,
                          Verdicts& out) {
  const FindingBuilder finding =
      out.fail(unbound).run("sudo modprobe nvidia").run("dkms status").run("mokutil --sb-state");
  if (error != nullptr) {
    finding.say("nvidia-smi cannot reach the NVIDIA kernel driver.").cite(error->evidence);
  }
  if (!unbound.empty()) {
    finding.say("No driver is bound to {}.", count_of(unbound.size(), "GPU"))
        .cite(machine.pci.devices.at(unbound.front()).evidence);
  }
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
void report_unlisted_gpus(const Machine& machine, size_t on_bus, size_t listed,
                          const std::vector<const PciDevice*>& unlisted, Verdicts& out) {
  std::vector<Address> devices;
  std::vector<Evidence> evidence;
  if (machine.gpus.driver_count) {
    evidence.push_back(machine.gpus.driver_count->evidence);
  }
  // Without addresses in the driver's list, any of them may be the missing one.
  if (unlisted.size() == on_bus - listed) {
    for (const PciDevice* device : unlisted) {
      devices.push_back(device->address);
      evidence.push_back(device->evidence);
    }
  }
  const FindingBuilder finding =
      out.fail(devices, on_bus - listed)
          .say("The bus has {}, and the driver lists {}.", count_of(on_bus, "GPU"), listed)
          .brief("missing from nvidia-smi")
          .cite(evidence);
  // The collector can tell whether the service runs only when it sees the host's processes.
  const bool is_host_view = machine.host.manifest_says("fm_process").has_value();
  if (std::ranges::any_of(unlisted, is_unbound) || (is_host_view && listed * 2 > on_bus)) {
    return;
  }
  const bool looks_like_a_share =
      !is_host_view && (machine.gpus.is_container_view || (on_bus >= 4 && listed * 2 <= on_bus));
  finding.rate(looks_like_a_share ? Severity::info : Severity::warning)
      .blame(Blames::unknown)
      .say("That is normal inside a container or a job that was given only some of them.")
      .advise(Action::collect_more,
              "Run nvidia-smi on the host, outside any job. If GPUs are missing there too, look for "
              "RmInitAdapter in the kernel log and power-cycle the node.");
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
  const std::vector<Address> unbound = find_unbound_gpus(machine);
  const NvmlError* unreachable = find_nvml_error(machine, NvmlFailure::driver_not_loaded);
  const auto is_driven = [](const PciDevice* gpu) { return gpu->driver && gpu->driver->value == "nvidia"; };
  if (!unbound.empty() || unreachable != nullptr) {
    report_absent_driver(machine, unbound, unreachable, out);
  } else if (const NvmlError* error = find_nvml_error(machine, NvmlFailure::other)) {
    report_other_nvml_failure(*error, out);
  } else if (has_smi_answered(machine) ||
             std::ranges::any_of(machine.pci.of_kind(DeviceKind::gpu), is_driven)) {
    out.pass();
  } else {
    out.skip(missing::gpu_query);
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
  const FindingBuilder finding = out.fail(Subject::host())
                                     .say("The NVML library{} does not match the loaded kernel driver{}.",
                                          error->library_version ? in_brackets(*error->library_version) : "",
                                          loaded ? in_brackets(loaded->value) : "")
                                     .brief("nvidia-smi fails")
                                     .cite(error->evidence);
  if (loaded) {
    finding.cite(loaded->evidence);
  }
}

void check_driver_lists_every_gpu(const Machine& machine, Verdicts& out) {
  if (const NvmlError* error = find_nvml_error(machine, NvmlFailure::no_devices);
      error != nullptr && needs_driver(machine) && !has_named_dead_gpu(machine)) {
    out.fail(Subject::host())
        .say("The driver is loaded, but nvidia-smi finds no GPU that it could start.")
        .brief("nvidia-smi finds no GPU")
        .cite(error->evidence);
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
    report_unlisted_gpus(machine, on_bus, listed, unlisted, out);
  } else if (count && count->value > 0 && std::cmp_less(count->value, on_bus) &&
             std::cmp_greater_equal(count->value, listed)) {
    const auto driven = static_cast<size_t>(count->value);
    report_unlisted_gpus(machine, on_bus, driven, unlisted, out);
  } else {
    out.skip(missing::gpu_query, unlisted.size());
  }
}

}  // namespace topotriage
