#pragma once

#include <string>

#include "parsers/facts/facts.h"

namespace topotriage {

struct Machine;

struct FabricManager {
  Fact<bool> is_installed;
  Fact<bool> is_active;
  Fact<std::string> version;
};

// The state of the fabric's services when the input was taken.
struct Services {
  FabricManager fabric_manager;
};

Services assess_services(const Facts& facts, const Machine& machine);

}  // namespace topotriage
