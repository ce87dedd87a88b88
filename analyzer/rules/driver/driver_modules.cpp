// Parts of the driver stack that do not fit each other.
#include "analyzer/rules/core/incidents.h"
#include "parsers/facts/origin.h"

namespace topotriage {
namespace {

Finding describe_api_mismatch(const Machine& machine, const Incident& incident) {
  const LogEvent& event = incident.first();
  const std::string_view client = logged_detail(event, "client");
  const std::string_view module = logged_detail(event, "module");
  const auto& load = machine.timeline.driver_load;
  const bool was_reloaded = event.boot == 0 && load && comes_after(*load, event.last) &&
                            machine.timeline.driver_version->value == client;
  const bool host_tools_work = machine.gpus.driver_version && !machine.gpus.nvml_failure;

  const Severity if_present = host_tools_work ? Severity::warning : Severity::error;
  Finding finding = finding_for_incident(machine, incident, was_reloaded ? Severity::info : if_present);
  finding.message =
      client.empty() || module.empty()
          ? "The kernel module refused a program whose NVIDIA libraries are of another version."
          : fmt::format("The kernel module is {}, and it refused a program with libraries of {}.", module,
                        client);
  if (was_reloaded) {
    finding.message += " The matching module has been loaded since.";
    finding.fix = "None.";
  } else if (host_tools_work && !finding.is_history) {
    finding.message += " nvidia-smi works, so that program has libraries of its own.";
    finding.fix = "Remove the driver libraries from that program's container or library path.";
  }
  return finding;
}

}  // namespace

// Only a program that starts can be refused, so a quiet log proves nothing.
void check_log_for_api_mismatch(const Machine& machine, Verdicts& out) {
  for (const Incident& incident : incidents_by_card(machine.timeline.of_kind("api-mismatch"))) {
    out.fail(describe_api_mismatch(machine, incident));
  }
}

}  // namespace topotriage
