#include "analyzer/rules/fabric/gpu_groups.h"

#include <algorithm>

#include "analyzer/model/gpu/clique.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// Boards without switches answer in several ways, and none is a fault.
bool says_no_fabric(const GpuFabric& fabric, const Platform& platform) {
  const bool is_switchless =
      !platform.needs_fabric_manager.value_or(true) && platform.mount != GpuMount::rack;
  return has_state(fabric, FabricState::not_supported) ||
         (is_switchless && has_state(fabric, FabricState::not_started)) ||
         (!platform.is_switched && fabric.status && fabric.status->value == "Not Supported");
}

}  // namespace

void GpuGroup::add(const Gpu& gpu, const Evidence& where) {
  gpus.push_back(&gpu);
  evidence.push_back(where);
}

std::string GpuGroup::names() const {
  constexpr size_t most_named = 3;
  const auto is_known = [](const Gpu* gpu) { return gpu->index || gpu->address; };
  if (gpus.size() > most_named || !std::ranges::all_of(gpus, is_known)) {
    return count_of(gpus.size(), "GPU");
  }
  std::vector<std::string> labels;
  labels.reserve(gpus.size());
  for (const Gpu* gpu : gpus) {
    labels.push_back(gpu->label());
  }
  return list_in_words(labels);
}

FindingBuilder GpuGroup::fail(Verdicts& out) const {
  constexpr size_t most_evidence = 4;
  std::vector<Address> devices;
  for (const Gpu* gpu : gpus) {
    if (gpu->address) {
      devices.push_back(*gpu->address);
    }
  }
  const FindingBuilder finding = out.fail(devices, gpus.size());
  for (size_t i = 0; i < std::min(evidence.size(), most_evidence); ++i) {
    finding.cite(evidence[i]);
  }
  return finding;
}

std::vector<const Gpu*> gpus_with_fabric(const Machine& machine, Verdicts& out) {
  const Platform& platform = machine.platform;
  // A lone GPU needs no fabric, and a healthy one may report any status.
  if (platform.has_one_gpu || platform.mount == GpuMount::card || platform.mount == GpuMount::mesh) {
    return {};
  }
  if (machine.gpus.all.empty() && platform.needs_fabric_manager.value_or(true)) {
    out.skip(missing::gpu_query);
  }
  std::vector<const Gpu*> judged;
  for (const Gpu* gpu : machine.gpus.records()) {
    const GpuFabric& fabric = gpu->fabric;
    const bool shows_nothing = !fabric.state && !fabric.status && fabric.health.empty();
    if (shows_nothing || is_unreadable(fabric) || has_state(fabric, FabricState::unknown)) {
      // Before driver 525, nvidia-smi -q has no Fabric block.
      const bool is_whole =
          shows_nothing && gpu->is_queried && gpu->vbios_version && !machine.is_damaged(gpu->evidence.source);
      if (!is_whole) {
        out.skip(missing::gpu_query);
      }
    } else if (!says_no_fabric(fabric, platform)) {
      judged.push_back(gpu);
    }
  }
  return judged;
}

}  // namespace topotriage
