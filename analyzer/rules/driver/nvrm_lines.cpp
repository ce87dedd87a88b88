// An NVRM line with no Xid makes a finding only where nothing else tells of its fault.
#include <algorithm>
#include <initializer_list>
#include <iterator>

#include "analyzer/model/gpu/clique.h"
#include "analyzer/rules/core/log_findings.h"
#include "analyzer/rules/core/xid_events.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// These lines repeat by the thousand after the Xid, which names the GPU and says more.
void withdraw_echoes(const Machine& machine, std::initializer_list<Event> echoes,
                     std::initializer_list<int> xids, Verdicts& out) {
  if (out.findings.empty()) {
    return;
  }
  LogEvents origins = xids_where(machine, [&](int xid, std::string_view /*variant*/) {
    return xids.size() == 0 || std::ranges::count(xids, xid) > 0;
  });
  std::ranges::copy(machine.timeline.of_kind(event::off_bus), std::back_inserter(origins));
  withdraw_log_findings(out, [&](const Finding& finding) {
    return std::ranges::count(echoes, finding.event) > 0 &&
           std::ranges::count(origins, finding.events.front().boot, &LogEvent::boot) > 0;
  });
}

bool are_all_gpus_attached(const Machine& machine) {
  const std::vector<const Gpu*> gpus = machine.gpus.records();
  return !gpus.empty() && std::ranges::all_of(gpus, [](const Gpu* gpu) { return is_attached(gpu->fabric); });
}

}  // namespace

void check_xid_explains_reset(const Machine& machine, Verdicts& out) {
  withdraw_echoes(machine, {event::nvrm_reset_required}, {48, 62, 64, 79, 95, 119, 120, 140, 154, 175}, out);
}

void check_xid_explains_loss(const Machine& machine, Verdicts& out) {
  withdraw_echoes(machine, {event::nvrm_gpu_is_lost, event::plugin_found_gpu_lost}, {79}, out);
}

void check_xid_explains_stopped_firmware(const Machine& machine, Verdicts& out) {
  withdraw_echoes(machine, {event::nvrm_firmware_stopped}, {62, 79, 119, 120, 175}, out);
}

void check_xid_explains_watchdog(const Machine& machine, Verdicts& out) {
  withdraw_echoes(machine, {event::nvrm_gpu_locked}, /*any*/ {}, out);
}

void check_xid_explains_nvlink_loss(const Machine& machine, Verdicts& out) {
  withdraw_echoes(machine, {event::nvrm_rx_detect_failed, event::nvrm_nvlink_degraded},
                  {74, 79, 119, 120, 149}, out);
}

void check_fabric_has_since_attached(const Machine& machine, Verdicts& out) {
  withdraw_log_findings(out, [&](const Finding& finding) {
    return finding.event == event::nvrm_fabric_refused && are_all_gpus_attached(machine);
  });
}

// Every boot has a moment before Fabric Manager answers.
void check_wait_for_fabric_lasts(const Machine& machine, Verdicts& out) {
  constexpr double longest_usual_wait = 300;
  const auto is_passing = [&](const Finding& finding) {
    const LogEvent& wait = finding.events.front();
    const bool lasts = seconds_between(wait.first.when, wait.last.when) > longest_usual_wait;
    return finding.event == event::nvrm_fabric_awaited &&
           (!lasts || finding.is_history || are_all_gpus_attached(machine));
  };
  const size_t findings_before = out.findings.size();
  withdraw_log_findings(out, is_passing);
  if (out.findings.size() < findings_before) {
    out.harmless("the driver waited for Fabric Manager for a while, as it does at each boot");
  }
}

}  // namespace topotriage
