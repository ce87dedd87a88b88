#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analyzer/compare/fleet.h"

namespace topotriage {

// Part by part, since a large fleet's JSON is bigger than the fleet.
void write_fleet_json(const Fleet& fleet, const std::function<void(std::string_view)>& write);

std::string fleet_json(const Fleet& fleet);

}  // namespace topotriage
