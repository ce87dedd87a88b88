// Why Fabric Manager did not start, and errors in its log that no signature knows.
#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"

namespace topotriage {
namespace {

// Lines such as systemd's show that a start failed, and not why.
bool lacks_reason(const Finding& finding) {
  return finding.reason.empty();
}

void report_unexplained_start(const Machine& machine, Verdicts& out) {
  Finding* finding = standing_log_finding(out);
  const LogEvent* error = machine.services.history.latest({event::fm_error});
  if (finding == nullptr) {
    const FindingBuilder unit =
        out.fail(Subject::host()).say("Fabric Manager's unit has failed. The input does not show why.");
    finding = &unit.cite(machine.services.fabric_manager.is_active->evidence).finding();
  }
  if (error != nullptr) {
    const bool says_nothing_more = finding->event != event::fm_switch_query_failed &&
                                   finding->event != event::fm_configure_failed &&
                                   finding->event != event::fm_start_timeout;
    if (says_nothing_more) {
      reword(*finding)
          .say("Fabric Manager failed to start, with an error that has no known signature.")
          .advise(out.definition->action, out.definition->fix);
    }
    finding->evidence.insert(says_nothing_more ? finding->evidence.begin() : finding->evidence.end(),
                             error->last.evidence);
    finding->events.push_back(*error);
  }
  if (finding->fix == out.definition->fix && machine.platform.mount == GpuMount::managed_board) {
    FindingBuilder(*finding).advise(Action::collect_more,
                                    "Read its log and /var/log/nvlsm.log. NVLSM cannot run on a port of the "
                                    "ConnectX that has isSMDisabled set; give it another.");
  }
  if (finding->commands.empty()) {
    FindingBuilder(*finding).run(missing::fm_log.command).run("sudo tail -n 100 /var/log/fabricmanager.log");
  }
}

}  // namespace

void check_fm_start(const Machine& machine, Verdicts& out) {
  if (withdraw_if_unneeded(machine, out)) {
    return;
  }
  if (has_failed_start(machine) && !machine.services.history.explains_failed_start()) {
    withdraw_log_findings(out, &Finding::is_history);
    report_unexplained_start(machine, out);
    return;
  }
  withdraw_log_findings(out, lacks_reason);
  if (standing_log_finding(out) == nullptr) {
    pass_if_started(machine, out);
  }
}

void check_fm_log_errors(const Machine& machine, Verdicts& out) {
  const bool is_shown_elsewhere =
      has_failed_start(machine) &&
      (is_fabric_manager_unneeded(machine) || !machine.services.history.explains_failed_start());
  if (is_shown_elsewhere) {
    withdraw_log_findings(out);
  }
}

}  // namespace topotriage
