#include "parsers/facts/cluster_facts.h"

#include <algorithm>
#include <array>
#include <utility>

#include "parsers/facts/text.h"

namespace topotriage {

std::optional<PodStage> stage_of_pod(std::string_view name) {
  using NamePart = std::pair<std::string_view, PodStage>;
  static constexpr auto parts = std::to_array<NamePart>({
      {"nvidia-driver-validation", PodStage::validator},
      {"nvidia-device-plugin-validat", PodStage::cuda_validator},
      {"nvidia-cuda-validator", PodStage::cuda_validator},
      {"nvidia-operator-validator", PodStage::validator},
      {"nvidia-driver-", PodStage::driver},
      {"nvidia-gpu-driver-", PodStage::driver},
      {"nvidia-container-toolkit", PodStage::toolkit},
      {"nvidia-device-plugin", PodStage::plugin},
      {"nvidia-gpu-device-plugin", PodStage::plugin},
      {"gpu-feature-discovery", PodStage::monitor},
      {"nvidia-dcgm", PodStage::monitor},
      {"nvidia-mig-manager", PodStage::monitor},
  });
  const auto found =
      std::ranges::find_if(parts, [&](const NamePart& part) { return contains(name, part.first); });
  if (found != parts.end()) {
    return found->second;
  }
  const bool is_operator = name.starts_with("gpu-operator-") && !contains(name, "node-feature-discovery");
  return is_operator ? std::optional(PodStage::gpu_operator) : std::nullopt;
}

bool OperatorPod::is_settled() const {
  return is_ready || status == "Completed" || status == "Succeeded" || status == "Terminating";
}

bool OperatorPod::is_failing() const {
  static constexpr auto marks = std::to_array<std::string_view>(
      {"BackOff", "Err", "OOMKilled", "Failed", "ExitCode", "Signal", "InvalidImageName", "CannotRun"});
  return !is_settled() &&
         std::ranges::any_of(marks, [&](std::string_view mark) { return contains(status, mark); });
}

bool OperatorPod::is_young() const {
  constexpr double longest_start = 15 * 60;
  return age && *age < longest_start;
}

}  // namespace topotriage
