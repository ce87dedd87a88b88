#pragma once

#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/model/pci/acs_plan.h"
#include "analyzer/model/pci/data_links.h"
#include "analyzer/rules/core/verdicts.h"

// What the PCI rules share.
namespace topotriage {

// "GPU 4" or "mlx5_2"; with the address where the name alone does not tell which one it is.
std::string part_label(const Machine& machine, Address address);
std::string part_labels(const Machine& machine, const std::vector<Address>& addresses);

// "The link", or "This switch's link, which serves GPU 0 and mlx5_0,".
std::string link_subject(const Machine& machine, const DataLink& link);

// A finding that blames the link's lower end, and then its port.
Finding finding_on_link(const DataLink& link, std::string message);

// The machine's links; a skip if the input lists no PCI device.
std::vector<SiblingLinks> links_to_judge(const Machine& machine, Verdicts& out);

// Adds each address that the finding does not name yet.
void also_blame(Finding& finding, const std::vector<Address>& addresses);

// Keeps a finding about many devices short.
void add_some_evidence(Finding& finding, const Evidence& evidence);

// Shell lines that put `pci=config_acs=` on the kernel's command line, and that set ACS until the next boot.
std::vector<std::string> config_acs_commands(const std::vector<AcsRequirement>& requirements);
std::vector<std::string> setpci_commands(const std::vector<AcsRequirement>& requirements);

}  // namespace topotriage
