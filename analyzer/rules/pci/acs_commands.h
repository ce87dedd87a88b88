#pragma once

#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/model/pci/acs_plan.h"
#include "analyzer/rules/core/finding_builder.h"

// Shell lines that set ACS.
namespace topotriage {

std::vector<Address> ports_of(const std::vector<AcsRequirement>& requirements);

// Until the next boot.
std::vector<std::string> setpci_commands(const std::vector<AcsRequirement>& requirements);

// Adds those that hold from the next boot on, with `pci=config_acs=`. They are commented out for a kernel
// that mishandles it.
void add_config_acs(const Machine& machine, const std::vector<AcsRequirement>& requirements,
                    const FindingBuilder& finding);

// The same for ports that only need redirect off, which kernels before 6.11 can do too.
void add_lasting_no_redirect(const Machine& machine, const std::vector<AcsRequirement>& requirements,
                             const FindingBuilder& finding);

// The port's ACS line after its address, since lspci's line is the same for every port.
Evidence acs_evidence(const PciDevice& port);

}  // namespace topotriage
