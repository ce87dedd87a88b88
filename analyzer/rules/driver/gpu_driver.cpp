// Whether the driver drives every GPU on the bus.
#include <algorithm>
#include <utility>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/gpu_access.h"
#include "analyzer/rules/driver/driver_state.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

bool is_unbound(const PciDevice* gpu) {
  return gpu->driver && gpu->driver->value.empty();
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

void check_driver_lists_every_gpu(const Machine& machine, Verdicts& out) {
  if (const NvmlError* error = find_nvml_error(machine, NvmlFailure::no_devices);
      error != nullptr && needs_driver(machine) && !has_named_dead_gpu(machine)) {
    const FindingBuilder finding =
        out.fail(Subject::host())
            .say("The driver is loaded, but nvidia-smi finds no GPU that it could start.")
            .brief("nvidia-smi finds no GPU")
            .cite(error->evidence);
    if (std::ranges::any_of(machine.services.history.current,
                            [&](const LogEvent& event) { return is_believed_refusal(machine, event); })) {
      finding.blame(Blames::software).advise(Action::reconfigure, "Fix what made the driver refuse the GPU.");
    } else if (machine.timeline.kernel_logs.empty()) {
      finding
          .advise(Action::collect_more,
                  "Send the kernel log, whose NVRM lines say why the GPU did not start. If this ran in a "
                  "container, run nvidia-smi on the host too.")
          .run("sudo dmesg -T | grep NVRM");
    }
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
