// A line says that the driver failed, nvidia-smi shows it at work, and nothing shows which came later.
#include <algorithm>

#include "analyzer/rules/core/gpu_access.h"
#include "analyzer/rules/driver/driver_state.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// Those for which the other checks make no finding once the driver is seen to work.
bool yields_to_working_driver(const Machine& machine, const LogEvent& event) {
  if (event.kind == event::wpr2_already_up || event.kind == event::fsp_did_not_start ||
      event.kind == event::gsp_did_not_start || event.kind == event::interrupts_unavailable ||
      event.kind == event::gsp_firmware_not_found) {
    return machine.timeline.of_kind(event::init_failed).empty() ||
           event.kind == event::gsp_firmware_not_found;
  }
  const Rule& rule = *event.rule;
  const bool is_load_failure = rule.code == code::driver_not_loaded && !rule.is_in(group::gpu_refused) &&
                               !rule.is_in(group::needs_symptom) &&
                               event.kind != event::driver_libraries_missing;
  const std::optional<Origin>& load = machine.timeline.driver_load;
  const bool has_loaded_since = load && comes_after(*load, event.last);
  return !has_loaded_since && (is_load_failure || event.kind == event::installer_met_nouveau ||
                               event.kind == event::validator_waits_for_driver);
}

}  // namespace

// In a capture of the host, nvidia-smi ran after all that the logs hold.
void check_disputed_driver_lines(const Machine& machine, Verdicts& out) {
  if (!has_smi_answered(machine) || is_capture_of_host(machine)) {
    return;
  }
  const auto is_disputed = [&](const LogEvent& event) {
    return event.boot == 0 && !is_from_install_log(event) && yields_to_working_driver(machine, event) &&
           !has_install_completed_since(machine, event);
  };
  const auto disputed = std::ranges::find_if(machine.timeline.events, is_disputed);
  if (disputed != machine.timeline.events.end()) {
    out.fail(Subject::host())
        .say(
            "This line says that the driver did not come up, and nvidia-smi shows it at work. The input does "
            "not show which came later.")
        .cite(disputed->last.evidence)
        .advise(Action::collect_more, "Run nvidia-smi again. If it lists every GPU, the failure is over.")
        .run("nvidia-smi -L");
  }
}

}  // namespace topotriage
