#pragma once

#include <functional>
#include <vector>

#include "analyzer/model/machine.h"

// Nothing says which ports a site has cabled, or at what rate, so a port is judged by the ports like it.
namespace topotriage {

using PortGroup = std::vector<const RdmaPort*>;

// The data ports, grouped by board type and link layer.
std::vector<PortGroup> group_like_ports(const Machine& machine);

struct OddPorts {
  PortGroup ports;
  bool are_rails = false;  // they were compared with the ports that serve the other GPUs
};

// The ports that are not good although the group shows that they should be: they leave a GPU with fewer good
// ports than most GPUs have. Where no source ties ports to GPUs, only a single exception among many counts.
OddPorts find_odd_ports(const Machine& machine, const PortGroup& group,
                        const std::function<bool(const RdmaPort&)>& is_good);

}  // namespace topotriage
