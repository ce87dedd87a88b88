#include "analyzer/model/rdma_ports.h"

namespace topotriage {

std::vector<RdmaPort> merge_rdma_ports(const Facts&, const PciTree&) { return {}; }

}  // namespace topotriage
