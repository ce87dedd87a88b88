// The Xids that an HGX baseboard keeps in its own log. It names a GPU by its place on the board.

#include "analyzer/rules/core/bmc_findings.h"
#include "analyzer/rules/gpu/xids.h"
#include "parsers/facts/text.h"

namespace topotriage {

void check_bmc_for_xids(const Machine& machine, Verdicts& out) {
  const auto is_wanted = [&](const BmcFault& fault) {
    const std::optional<int> number = number_in_bmc_fault(fault, "xid");
    const std::string& text = fault.records.back().text;
    const bool is_fatal = contains(text, "Fatal");
    const std::string_view variant =
        contains(text, "onfatal") || contains(text, "on-fatal") ? "non-fatal" : "";
    return number && finding_code_for_xid(*number, is_fatal ? "fatal" : variant) == out.definition->code;
  };
  for (const BmcFaults& faults : bmc_faults_by_part(machine, is_wanted)) {
    const int number = number_in_bmc_fault(*faults.front(), "xid").value_or(0);
    const XidEntry* entry = find_xid(number);
    const bool is_routine = entry != nullptr && (entry->action == ErrorAction::ignore ||
                                                 entry->error_class == ErrorClass::application ||
                                                 entry->error_class == ErrorClass::follow_on);
    // The log does not show whether a reset has mended the GPU since.
    const FindingBuilder finding =
        report_bmc_faults(machine, faults, fmt::format("The baseboard recorded Xid {}", number),
                          is_routine ? Severity::info : Severity::warning, out)
            .say("{}", xid_meaning(number))
            .brief(fmt::format("Xid {}", number));
    constexpr size_t too_often = 3;
    if (finding.finding().severity != Severity::info && faults.front()->records.size() >= too_often) {
      finding.advise(Action::inspect_hardware,
                     "It has recurred. Update the driver and the baseboard's firmware, and have the GPU "
                     "serviced if it comes again.");
    }
    add_advice_of_bmc(faults, finding.finding());
  }
}

}  // namespace topotriage
