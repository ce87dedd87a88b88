#pragma once

#include "analyzer/compare/fleet.h"

namespace topotriage {

// Groups trays by cluster UUID and clique. A tray outside its rack's clique, or whose IMEX node list clashes
// with the rack's, gets an outlier and a cause, and is no longer clean unless `policy` says so.
void check_racks(Fleet& fleet, const Policy& policy);

}  // namespace topotriage
