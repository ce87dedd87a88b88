// What the rest of the input adds to a CUDA error.
#include <algorithm>
#include <string>

#include "analyzer/model/tables/cuda_releases.h"
#include "analyzer/rules/core/gpu_access.h"
#include "analyzer/rules/core/gpu_findings.h"
#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/core/log_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// PyTorch prints 1000 times the major and 10 times the minor of the CUDA version, not of the driver's.
std::string cuda_release_of_number(int number) {
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

void name_versions(const Machine& machine, const LogEvent& event, const FindingBuilder& finding) {
  const std::string_view wanted = logged_detail(event, "cuda");
  if (const auto driver = driver_of_cuda_release(wanted)) {
    finding.say("CUDA {} came with driver {}.", wanted, *driver);
  }
  const Fact<std::string>& loaded = machine.host.driver_version;
  if (const auto found = parse_integer(logged_detail(event, "found"))) {
    finding.say("The driver offers CUDA {}, which PyTorch prints as {}.", cuda_release_of_number(*found),
                *found);
  } else if (const auto offered = loaded ? cuda_release_of_driver(loaded->value) : std::nullopt) {
    finding.say("The loaded driver, {}, offers CUDA {}.", loaded->value, *offered).cite(loaded->evidence);
  }
}

}  // namespace

void check_cuda_versions(const Machine& machine, Verdicts& out) {
  soften_failures_in_system_log(machine, Severity::info, out);
  if (Finding* finding = standing_log_finding(out)) {
    const auto lead = std::ranges::find(finding->events, finding->event, &LogEvent::kind);
    name_versions(machine, lead == finding->events.end() ? finding->events.front() : *lead,
                  FindingBuilder(*finding));
  }
}

void check_cuda_start(const Machine& machine, Verdicts& out) {
  if (is_known_to_have_no_gpu(machine) && standing_log_finding(out) != nullptr &&
      is_capture_of_host(machine)) {
    withdraw_log_findings(out);
    out.harmless("a program looked for CUDA on a machine that has no GPU");
  }
  // The line that gives the error's number has a finding of another code.
  const ServiceHistory& history = machine.services.history;
  if (history.latest({event::cuda_not_ready, event::cuda_library_mismatch, event::cuda_forward_compatibility,
                      event::cuda_driver_insufficient, event::cuda_ptx_too_new}) != nullptr) {
    withdraw_log_findings(out,
                          [](const Finding& finding) { return finding.event == event::cuda_start_failed; });
  }
  soften_failures_in_system_log(machine, Severity::info, out);
}

}  // namespace topotriage
