#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/model/pci/acs_plan.h"

// The machine as rdma_topo groups it. It points into the machine.
namespace topotriage::rdma_topo {

using Devices = std::vector<const PciDevice*>;

// One entry of `topo`: a GPU with its NIC, or a NUMA node.
struct Group {
  Devices pfs;  // never empty; the first names the NIC
  Devices gpus;
  const PciDevice* dma = nullptr;
  Devices drives;
};

struct Layout {
  TopologyClass topology_class = TopologyClass::unknown;
  std::vector<Group> groups;
  AcsPlan plan;
  std::vector<Address> peer_ports;  // outside the plan, and not to redirect
  Devices strays;                   // GPUs and NICs that belong in a group and are in none
  std::vector<std::string> errors;  // why the groups are not the whole machine
  std::vector<std::string> caveats;
};

// An entry of `errors`.
std::string typed_error(ErrorType type, const std::string& message);

Layout lay_out(const Machine& machine);

// Adds what keeps the ACS values from being known: the listing, the mode, or an option that does not apply.
void add_plan_errors(const Machine& machine, Layout& layout);

// A board's PFs by their parent bridge, and the boards by serial as stored, padding included.
using BoardNics = std::map<std::optional<Address>, Devices>;
std::map<std::string, BoardNics> boards_of(const Group& group);

// As sysfs has it, so -1 is no affinity. Nothing if the input does not tell.
std::optional<int> numa_node_of(const PciDevice& device);

std::vector<std::string> addresses_of(const Devices& devices);

}  // namespace topotriage::rdma_topo
