// `check`: an OK or FAIL line for each check that could be made, and an error for those that could not.
#include "analyzer/compat/rdma_topo_check.h"
#include "analyzer/report/escape.h"
#include "analyzer/report/rdma_topo/answer.h"
#include "analyzer/report/rdma_topo/commands.h"

namespace topotriage::rdma_topo {

CommandOutput check(const Machine& machine) {
  const CheckResults results = run_checks(machine);
  Answer answer{
      .has_failed_check = results.has_failure(), .errors = results.errors, .caveats = results.caveats};
  for (const CheckResult& result : results.made) {
    answer.text += fmt::format("{}\t{}\n", result.is_ok ? "OK" : "FAIL", printable(result.text));
  }
  return deliver(answer, machine);
}

}  // namespace topotriage::rdma_topo
