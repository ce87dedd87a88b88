// The SXids that an HGX baseboard keeps in its own log. It rates them all as critical, and garbles some.
#include "analyzer/rules/core/bmc_findings.h"
#include "analyzer/rules/nvlink/sxids.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {

void check_bmc_for_sxids(const Machine& machine, Verdicts& out) {
  constexpr int lowest_sxid = 10000;
  const bool wants_fatal = out.definition->code == code::nvswitch_fatal_error;
  const auto is_wanted = [&](const BmcFault& fault) {
    return number_in_bmc_fault(fault, "sxid") >= lowest_sxid &&
           contains(fault.records.back().text, "Fatal") == wants_fatal;
  };
  for (const BmcFaults& faults : bmc_faults_by_part(machine, is_wanted)) {
    const int number = number_in_bmc_fault(*faults.front(), "sxid").value_or(0);
    const bool needs_a_look = wants_fatal || faults.front()->keeps_returning;
    const FindingBuilder finding = report_bmc_faults(machine, faults,
                                                     fmt::format("The baseboard recorded the {} SXid {}",
                                                                 wants_fatal ? "fatal" : "non-fatal", number),
                                                     needs_a_look ? Severity::warning : Severity::info, out)
                                       .say("{}", sxid_meaning(number))
                                       .brief(fmt::format("SXid {}", number));
    add_advice_of_bmc(faults, finding.finding());
  }
}

}  // namespace topotriage
