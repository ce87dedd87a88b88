#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

// Nothing says which ports a site has cabled, or at what rate, so a port is judged by the ports like it.
namespace topotriage {

using PortGroup = std::vector<const RdmaPort*>;
using PortTest = std::function<bool(const RdmaPort&)>;

// A bundle, a bug report or a copy of sysfs shows every port, wanted or not. A paste shows what is doubted.
bool is_whole_capture(const Machine& machine);

// This host's data ports, grouped by board type and link layer.
std::vector<PortGroup> group_like_ports(const Machine& machine);

// The same, of the ports that show what a check needs. The rest are skipped.
std::vector<PortGroup> readable_groups(const Machine& machine, const PortTest& is_readable,
                                       const Missing& reason, Verdicts& out);

// "GPU 4": those with which an adapter shares a PCIe switch. Empty if none, or if no source shows it.
std::vector<std::string> gpus_served(const Machine& machine, std::optional<Address> address,
                                     const std::string& adapter);

// The ports that leave a GPU with fewer good ports than most GPUs have. Nothing if no source ties the
// group's ports to GPUs.
std::optional<PortGroup> find_odd_rails(const Machine& machine, const PortGroup& group,
                                        const PortTest& is_good);

// The ports that are not good, where the group has four or more and most are.
PortGroup find_exceptions(const PortGroup& group, const PortTest& is_good);

// Whether another port of the same card passes the test.
bool has_twin(const Machine& machine, const RdmaPort& port, const PortTest& test);

}  // namespace topotriage
