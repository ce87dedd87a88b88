#pragma once

#include <map>
#include <set>

#include "analyzer/model/machine.h"
#include "analyzer/model/pci/acs_plan.h"

namespace topotriage {

inline constexpr AcsPattern no_redirect{"x0000x0"};

// The GPUs and NICs whose direct traffic passes each switch port.
using PeerPaths = std::map<Address, std::set<Address>>;

// The ports that must not redirect, among those that the plan does not cover.
PeerPaths find_peer_paths(const Machine& machine, const AcsPlan& plan);

bool redirects(const PciDevice& port);

}  // namespace topotriage
