#pragma once

#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/model/pci/acs_plan.h"

// Shell lines that set ACS.
namespace topotriage {

std::vector<Address> ports_of(const std::vector<AcsRequirement>& requirements);

// Until the next boot.
std::vector<std::string> setpci_commands(const std::vector<AcsRequirement>& requirements);

// From the next boot on, with `pci=config_acs=`. They are commented out for a kernel that mishandles it.
std::vector<std::string> config_acs_commands(const Machine& machine,
                                             const std::vector<AcsRequirement>& requirements);

// The same for ports that only need redirect off, which kernels before 6.11 can do too.
std::vector<std::string> lasting_no_redirect_commands(const Machine& machine,
                                                      const std::vector<AcsRequirement>& requirements);

}  // namespace topotriage
