// A container that gets no GPU, or has lost the ones that it had.
#include "analyzer/rules/core/gpu_access.h"
#include "analyzer/rules/core/log_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// Null unless NVML failed with these words, and may have done so in a container.
const NvmlError* find_container_nvml_error(const Machine& machine, std::string_view words) {
  const NvmlError* error = find_nvml_error(machine, NvmlFailure::other);
  const bool fits = error != nullptr && may_be_of_container(machine, *error) &&
                    contains(to_lower(error->evidence.text), words);
  return fits ? error : nullptr;
}

void report_libraries_out_of_reach(const Machine& machine, Verdicts& out) {
  const LogEvent* failure = machine.services.history.latest({event::driver_libraries_missing});
  if (failure == nullptr || !has_smi_answered(machine)) {
    return;
  }
  out.fail(Subject::host())
      .rate(failure->last.when.local ? Severity::warning : Severity::error)
      .say("The container runtime cannot find libnvidia-ml.so.1, although nvidia-smi works on the host.")
      .cite(failure->last.evidence)
      .advise(Action::reconfigure,
              "It looks in the wrong place: check root in /etc/nvidia-container-runtime/config.toml, and "
              "that Docker "
              "is not the snap or Docker Desktop.")
      .run("sudo nvidia-container-cli info");
}

}  // namespace

void check_container_runtime(const Machine& machine, Verdicts& out) {
  soften_failures_in_system_log(machine, Severity::warning, out);
  report_libraries_out_of_reach(machine, out);
  if (const NvmlError* error = find_container_nvml_error(machine, "insufficient permissions")) {
    out.fail(Subject::host())
        .say(
            "NVML may not open the GPUs. In a container, that is mostly SELinux; on a host, the mode of "
            "/dev/nvidia*.")
        .cite(error->evidence)
        .advise(Action::reconfigure,
                "If nvidia-smi works for this user on the host, start the container with "
                "--security-opt=label=disable, or let containers use devices. If not, give the user access "
                "to the "
                "device files.")
        .run("ls -lZ /dev/nvidia*");
  }
}

void check_container_keeps_gpus(const Machine& machine, Verdicts& out) {
  const NvmlError* error = find_container_nvml_error(machine, "unknown error");
  if (error == nullptr) {
    return;
  }
  const FindingBuilder finding = out.fail(Subject::host()).cite(error->evidence);
  if (error->is_in_container || has_smi_answered(machine) || machine.gpus.driver_version) {
    finding.say(
        "A running container has lost access to its GPUs. systemctl daemon-reload on the host does that with "
        "systemd's cgroups, and so does a change of the container's limits. Programs that have a GPU open "
        "run on.");
    return;
  }
  finding
      .say(
          "NVML fails with \"Unknown Error\", and the input does not show where. In a container, it has lost "
          "its "
          "GPUs, as after systemctl daemon-reload on the host. On a host, a GPU or the driver has failed.")
      .blame(Blames::unknown)
      .advise(Action::collect_more,
              fmt::format(
                  "Run nvidia-smi on the host. If it fails there too, read the kernel log. If it works: {}",
                  out.definition->fix))
      .run("nvidia-smi -L")
      .run("sudo dmesg | grep NVRM");
}

}  // namespace topotriage
