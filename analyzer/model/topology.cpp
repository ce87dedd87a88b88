#include "analyzer/model/topology.h"

namespace topotriage {

std::string_view to_string(TopologyClass) { return "unknown"; }
Topology classify_topology(const PciTree&, const std::vector<NicBoard>&, bool) { return {}; }

}  // namespace topotriage
