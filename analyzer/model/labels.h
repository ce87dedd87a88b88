#pragma once

#include <map>
#include <string>
#include <vector>

namespace topotriage {

struct Machine;

// The two ways in which NVIDIA's device plugin has derived the IMEX domain's UUID.
enum class ImexAlgorithm { go_random, uuid_v5 };

// The Kubernetes node labels that this machine would get.
struct Labels {
  std::map<std::string, std::string> values;
  std::vector<std::string> why_missing;
};

Labels derive_labels(const Machine& machine, ImexAlgorithm algorithm = ImexAlgorithm::go_random);

}  // namespace topotriage
