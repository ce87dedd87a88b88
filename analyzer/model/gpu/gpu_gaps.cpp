#include "analyzer/model/gpu/gpu_gaps.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include <fmt/ranges.h>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

void report_values_not_understood(const Gpus& gpus, std::vector<InputError>& errors) {
  std::map<std::string, std::set<Evidence>> lines_by_source;
  for (const Gpu* gpu : gpus.records()) {
    // Such a GPU has its finding, and a list of all that it could not say would add nothing.
    if (gpu->readings.unreadable.size() >= many_unreadable_values) {
      continue;
    }
    for (const auto& [name, line] : gpu->readings.not_understood) {
      lines_by_source[line.source].insert(line);
    }
  }
  for (const auto& [source, lines] : lines_by_source) {
    const Evidence& first = *lines.begin();
    const std::string others =
        lines.size() > 1 ? fmt::format(" (and in {})", count_of(lines.size() - 1, "more line")) : "";
    errors.push_back(
        {ErrorType::dump_malformed, source,
         fmt::format("line {}{}: a reading of nvidia-smi is cut or not understood, so it was not checked: {}",
                     first.line.value_or(0), others, fmt::join(split_words(first.text), " "))});
  }
}

// A host that passes its GPUs to guests, or a desktop on nouveau, has nothing for nvidia-smi to show.
bool is_for_nvidia_driver(const PciDevice* gpu) {
  return !gpu->driver || gpu->driver->value.empty() || gpu->driver->value == "nvidia";
}

// Bare lspci asks nothing of nvidia-smi, but the collector and NVIDIA's script both run it.
void report_silent_smi(const Facts& facts, const PciTree& pci, const Gpus& gpus,
                       std::vector<InputError>& errors) {
  const auto on_bus = std::ranges::count_if(pci.of_kind(DeviceKind::gpu), is_for_nvidia_driver);
  const auto has_spoken_of = [](const Gpu* gpu) {
    return gpu->is_listed_by_driver || gpu->readings.get(GpuField::lost) ||
           gpu->readings.get(GpuField::no_handle);
  };
  if (facts.host.captures.empty() || on_bus == 0 || gpus.nvml_failure ||
      std::ranges::any_of(gpus.records(), has_spoken_of)) {
    return;
  }
  errors.push_back({ErrorType::collection_failed, std::ranges::min(facts.host.captures).source,
                    fmt::format("the bus has {}, but there is no output of nvidia-smi, so GPU health was not "
                                "checked; send `nvidia-smi -q` from where the driver's tools are installed",
                                count_of(static_cast<size_t>(on_bus), "GPU"))});
}

}  // namespace

void report_gpu_gaps(const Facts& facts, const PciTree& pci, const Gpus& gpus,
                     std::vector<InputError>& errors) {
  report_values_not_understood(gpus, errors);
  report_silent_smi(facts, pci, gpus, errors);
}

}  // namespace topotriage
