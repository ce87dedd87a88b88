#pragma once

#include <string>

#include "analyzer/compare/fleet.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// One file that works offline, with a grid of nodes for each cause. A node opens to its findings, in full if
// the fleet kept their details.
std::string fleet_html(const Fleet& fleet, const Rulebook& rulebook);

}  // namespace topotriage
