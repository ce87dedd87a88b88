#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

// The steps from the BMC's faults to findings that several subjects share.
namespace topotriage {

using BmcFaults = std::vector<const BmcFault*>;

// The wanted faults that still count, part by part. Then, as one group, the history of the other parts.
std::vector<BmcFaults> bmc_faults_by_part(const Machine& machine,
                                          const std::function<bool(const BmcFault&)>& is_wanted);

// The number of the Xid or SXid that a baseboard has passed on; `kind` is "xid" or "sxid".
std::optional<int> number_in_bmc_fault(const BmcFault& fault, std::string_view kind);

// A whole finding on such a group, which starts with `words`. History is an info.
FindingBuilder report_bmc_faults(const Machine& machine, const BmcFaults& faults, std::string_view words,
                                 Severity severity, Verdicts& out);

// Call it once the fix is settled.
void add_advice_of_bmc(const BmcFaults& faults, Finding& finding);

}  // namespace topotriage
