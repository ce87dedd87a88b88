#include "analyzer/rules/core/gpu_access.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {

const NvmlError* find_nvml_error(const Machine& machine, NvmlFailure failure) {
  const auto& errors = machine.gpus.nvml_errors;
  const auto found = std::ranges::find(errors, failure, &NvmlError::failure);
  return found == errors.end() ? nullptr : &*found;
}

bool has_smi_answered(const Machine& machine) {
  return std::ranges::any_of(machine.gpus.records(), &Gpu::is_listed_by_driver);
}

bool is_capture_of_host(const Machine& machine) {
  return machine.host.manifest || std::ranges::any_of(machine.sources, [](const Source& source) {
           return source.formats.contains("nvidia-bug-report") || contains(source.name, "sos_commands/");
         });
}

bool may_be_of_container(const Machine& machine, const NvmlError& error) {
  const std::string text = to_lower(error.evidence.text);
  const bool is_typical = contains(text, "nvml: unknown error") || contains(text, "insufficient permissions");
  return is_typical && (!is_capture_of_host(machine) || has_smi_answered(machine) || error.is_in_container);
}

void soften_failures_in_system_log(const Machine& machine, Severity severity, Verdicts& out) {
  if (!has_smi_answered(machine) || !machine.gpus.nvml_errors.empty()) {
    return;
  }
  const auto is_in_system_log = [](const LogEvent& event) {
    return event.first.when.local && !event.first.host.empty() && !event.first.rank;
  };
  for (Finding& finding : out.findings) {
    if (finding.is_from_entry && finding.severity > severity &&
        std::ranges::all_of(finding.events, is_in_system_log)) {
      FindingBuilder(finding).rate(severity).say(
          "This is from the system log, and nvidia-smi works on the host.");
    }
  }
}

}  // namespace topotriage
