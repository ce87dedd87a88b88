#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/evidence.h"

// What kubectl says of GPU nodes and of the GPU Operator's pods.
namespace topotriage {

struct ClusterNode {
  using Resources = std::map<std::string, Seen<int>, std::less<>>;  // NVIDIA's, such as "nvidia.com/gpu"

  std::string name;                                              // empty if the input does not show it
  std::map<std::string, Seen<std::string>, std::less<>> labels;  // those about GPUs
  Resources capacity;
  Resources allocatable;
  bool shows_capacity = false;  // whole, so that a resource that it lacks is absent
  Evidence evidence;
};

// In the order in which they start. Each waits for those before it.
enum class PodStage { gpu_operator, driver, toolkit, cuda_validator, validator, plugin, monitor };

// Nothing for a pod that is not the GPU Operator's or the device plugin's.
std::optional<PodStage> stage_of_pod(std::string_view name);

struct OperatorPod {
  std::string name;
  PodStage stage = PodStage::gpu_operator;
  std::string node;    // empty if the input does not show it
  std::string status;  // as kubectl get pods words it: "Running", "Init:0/4", "CrashLoopBackOff"
  bool is_ready = false;
  int restarts = 0;
  std::optional<double> age;  // in seconds
  Evidence evidence;

  // Ready, finished, or being replaced.
  bool is_settled() const;

  // It cannot start or keeps ending, which no waiting mends.
  bool is_failing() const;

  // Too young to be judged: the driver pod compiles for some minutes, and the others wait for it.
  bool is_young() const;
};

struct ClusterFacts {
  std::vector<ClusterNode> nodes;
  std::vector<OperatorPod> pods;
};

}  // namespace topotriage
