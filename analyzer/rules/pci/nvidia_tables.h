#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/model/pci/acs_plan.h"
#include "analyzer/rules/core/verdicts.h"

// What the rules for NVIDIA's ACS, ATS and IOMMU tables share.
namespace topotriage {

// The table that applies. Nothing if none does, with a skip if the input does not tell.
std::optional<AcsPlan> plan_to_check(const Machine& machine, Verdicts& out);

// "NVIDIA's table for inline platforms on bare metal (mode given)"
std::string table_name(const AcsPlan& plan);

// What the boot argument must name: the ports that are wrong now, or would be with the kernel's default.
std::vector<AcsRequirement> boot_requirements(const AcsPlan& plan, const PciTree& pci);

}  // namespace topotriage
