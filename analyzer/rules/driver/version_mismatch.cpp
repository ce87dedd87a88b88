// The driver's libraries and its kernel module are of different versions.
#include "analyzer/rules/core/gpu_access.h"
#include "analyzer/rules/core/log_findings.h"
#include "analyzer/rules/driver/driver_state.h"
#include "parsers/facts/origin.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool do_host_tools_work(const Machine& machine) {
  return machine.gpus.driver_version && !machine.gpus.nvml_failure;
}

void report_api_mismatch(const Machine& machine, const Incident& incident, Verdicts& out) {
  const LogEvent& event = incident.first();
  const std::string_view client = logged_detail(event, "client");
  const std::string_view module = logged_detail(event, "module");
  const auto& load = machine.timeline.driver_load;
  const std::string loaded = load ? machine.timeline.driver_version->value : "";
  const bool was_reloaded =
      load && (event.boot < 0 ? loaded != module : comes_after(*load, event.last) && loaded == client);

  const Severity if_present = do_host_tools_work(machine) ? Severity::warning : Severity::error;
  const FindingBuilder finding =
      report_incident(machine, incident, was_reloaded ? Severity::info : if_present, out);
  if (client.empty() || module.empty()) {
    finding.say("The kernel module refused a program whose NVIDIA libraries are of another version.");
  } else {
    finding.say("The kernel module is {}, and it refused a program with libraries of {}.", module, client);
  }
  if (was_reloaded) {
    finding.say("Module {} has been loaded since.", loaded).advise(Action::none, "None.");
  } else if (do_host_tools_work(machine) && !finding.finding().is_history) {
    finding.say("nvidia-smi works, so that program has libraries of its own.")
        .advise(Action::reconfigure,
                "Remove the driver libraries from that program's container or library path.");
  }
}

}  // namespace

// Error 803 has two readings, and nvidia-smi tells them apart.
void check_cuda_library_mismatch(const Machine& machine, Verdicts& out) {
  soften_failures_in_system_log(machine, Severity::info, out);
  Finding* logged = standing_log_finding(out);
  if (logged == nullptr) {
    return;
  }
  const FindingBuilder finding(*logged);
  if (find_nvml_error(machine, NvmlFailure::version_mismatch) != nullptr) {
    finding.advise(out.definition->action, out.definition->fix);
  } else if (do_host_tools_work(machine)) {
    finding.say("nvidia-smi works, so the program has a libcuda of its own, mostly an image's cuda-compat.")
        .advise(Action::reconfigure,
                "Remove cuda-compat from the image, or put the host's libraries first in LD_LIBRARY_PATH. A "
                "reboot "
                "does not help.")
        .run("ldconfig -p | grep libcuda.so   # where the program runs");
  }
}

// Only a program that starts can be refused, so a quiet log proves nothing.
void check_log_for_api_mismatch(const Machine& machine, Verdicts& out) {
  for (const Incident& incident : incidents_by_card(machine.timeline.of_kind(event::api_mismatch))) {
    report_api_mismatch(machine, incident, out);
  }
}

void check_libraries_match_driver(const Machine& machine, Verdicts& out) {
  const NvmlError* error = find_nvml_error(machine, NvmlFailure::version_mismatch);
  if (error == nullptr) {
    if (has_smi_answered(machine)) {
      out.pass();
    } else if (needs_driver(machine)) {
      out.skip(missing::gpu_query);
    }
    return;
  }
  const Fact<std::string>& loaded = machine.host.driver_version;
  const auto in_brackets = [](const std::string& version) { return fmt::format(" ({})", version); };
  const FindingBuilder finding = out.fail(Subject::host())
                                     .say("The NVML library{} does not match the loaded kernel driver{}.",
                                          error->library_version ? in_brackets(*error->library_version) : "",
                                          loaded ? in_brackets(loaded->value) : "")
                                     .brief("nvidia-smi fails")
                                     .cite(error->evidence);
  if (loaded) {
    finding.cite(loaded->evidence);
  }
}

}  // namespace topotriage
