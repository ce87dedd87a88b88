#include "analyzer/rules/core/earlier_boots.h"

#include <algorithm>
#include <set>

#include "analyzer/rules/core/finding_builder.h"
#include "analyzer/rules/core/missing.h"

namespace topotriage {
namespace {

bool gpu_answers_now(const Machine& machine, Address address) {
  const Gpu* gpu = machine.gpus.at_address(address);
  return gpu != nullptr && gpu->is_listed_by_driver && gpu->readings.unreadable.empty() &&
         !gpu->readings.get(GpuField::lost) && !gpu->readings.get(GpuField::no_handle);
}

}  // namespace

void fit_to_earlier_boots(const Machine& machine, Finding& finding) {
  std::set<int> boots;
  for (const LogEvent& event : finding.events) {
    boots.insert(event.boot);
  }
  const bool is_mended_by_restart =
      finding.action >= Action::reset_gpu && finding.action <= Action::power_cycle;
  if (boots.empty() || boots.contains(0) || !is_mended_by_restart) {
    return;
  }
  const auto answers = [&](Address device) { return gpu_answers_now(machine, device); };
  if (!finding.is_history && !finding.devices.empty() && std::ranges::all_of(finding.devices, answers)) {
    finding.is_history = true;
    finding.severity = finding.severity == Severity::error ? Severity::warning : Severity::info;
  }
  if (!finding.is_history) {
    // The restart that the fix asks for has happened, but a short log cannot show that it helped.
    if (machine.timeline.driver_load) {
      FindingBuilder(finding)
          .advise(Action::collect_more,
                  "The node has been restarted since. Check that every GPU answers now, and send the whole "
                  "kernel log of this boot. If the fault is still there: " +
                      finding.fix)
          .run("nvidia-smi")
          .run(missing::kernel_log.command);
    }
    return;
  }
  const bool is_hardware = finding.blames == Blames::hardware;
  finding.commands.clear();
  finding.fix = is_hardware
                    ? "Look in the BMC's event log for power or heat at that time, and have the part checked."
                    : "Run nvidia-bug-report.sh before the next restart, and send its file to the vendor.";
  if (boots.size() == 1) {
    finding.action = Action::none;
  } else {
    finding.action = is_hardware ? Action::inspect_hardware : Action::collect_more;
  }
}

}  // namespace topotriage
