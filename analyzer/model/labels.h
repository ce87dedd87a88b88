#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/model/fabric/imex_domain_id.h"

namespace topotriage {

struct Machine;

// The Kubernetes node labels that this machine would get.
struct Labels {
  std::map<std::string, std::string> values;
  std::vector<std::string> why_missing;
};

Labels derive_labels(const Machine& machine, ImexAlgorithm algorithm = ImexAlgorithm::go_random);

}  // namespace topotriage
