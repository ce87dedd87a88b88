#pragma once

#include <string>
#include <vector>

namespace topotriage {

// The two ways in which NVIDIA's device plugin has derived the IMEX domain's UUID.
enum class ImexAlgorithm { go_random, uuid_v5 };

// The UUID that NVIDIA's device plugin derives from an IMEX domain's addresses, given in any order.
std::string imex_domain_id(std::vector<std::string> addresses, ImexAlgorithm algorithm);

}  // namespace topotriage
