#pragma once

#include <string>
#include <vector>

#include "analyzer/model/labels.h"

namespace topotriage {

// The UUID that NVIDIA's device plugin derives from an IMEX domain's addresses, given in any order.
std::string imex_domain_id(std::vector<std::string> addresses, ImexAlgorithm algorithm);

}  // namespace topotriage
