#pragma once

#include "analyzer/compare/fleet.h"
#include "tools/cli/command.h"

namespace topotriage {

// Reads the operands, --nodes, --baseline and --previous. Throws Failure.
Fleet read_fleet(const Arguments& arguments, bool keeps_details);

}  // namespace topotriage
