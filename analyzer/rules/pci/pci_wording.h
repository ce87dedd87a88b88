#pragma once

#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/model/pci/data_links.h"
#include "analyzer/rules/core/verdicts.h"

// What the PCI rules share.
namespace topotriage {

// "GPU 4" or "mlx5_2"; with the address where the name alone does not tell which one it is.
std::string part_label(const Machine& machine, Address address);
std::string part_labels(const Machine& machine, const std::vector<Address>& addresses);

// "The link", or "This switch's link, which serves GPU 0 and mlx5_0,".
std::string link_subject(const Machine& machine, const DataLink& link);

// The link's lower end, and then its port.
Subject ends_to_blame(const DataLink& link);

// The machine's links; a skip if the input lists no PCI device.
std::vector<SiblingLinks> links_to_judge(const Machine& machine, Verdicts& out);

}  // namespace topotriage
