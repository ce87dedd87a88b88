#pragma once

#include <string>

#include "analyzer/compare/fleet.h"

namespace topotriage {

// One file that works offline, with a grid of nodes for each cause.
std::string fleet_html(const Fleet& fleet);

}  // namespace topotriage
