// The GPU Operator's pods. Each stage waits for the one before, so the earliest that is stuck is to blame.
#include <algorithm>
#include <array>
#include <string>
#include <tuple>
#include <vector>

#include "analyzer/rules/core/gpu_access.h"
#include "analyzer/rules/core/log_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

struct ValidatorStep {
  std::string_view status;
  std::string_view container;
  std::string_view meaning;
};

constexpr auto validator_steps = std::to_array<ValidatorStep>({
    {"Init:0/4", "driver-validation", "It waits for the driver, from the driver pod or from the host."},
    {"Init:1/4", "toolkit-validation", "It has the driver, and waits for the container toolkit."},
    {"Init:2/4", "cuda-validation", "It waits for a CUDA test, which the pod nvidia-cuda-validator runs."},
    {"Init:3/4", "plugin-validation", "It waits for the device plugin to offer a GPU."},
});

bool is_waiting_for_earlier_stage(const Machine& machine, const OperatorPod& pod) {
  return std::ranges::any_of(machine.cluster.pods, [&](const OperatorPod& other) {
    return other.stage < pod.stage && !other.is_settled();
  });
}

// A young pod may crash a few times while the stages before it come up.
bool is_stuck(const Machine& machine, const OperatorPod& pod) {
  if (pod.is_settled()) {
    return false;
  }
  if (pod.is_young()) {
    return pod.is_failing() && !is_waiting_for_earlier_stage(machine, pod);
  }
  return pod.is_failing() || pod.age.has_value();
}

void advise_on_pod(const OperatorPod& pod, const FindingBuilder& finding) {
  const std::string in_namespace = "-n gpu-operator " + shell_word(pod.name);
  const auto step = std::ranges::find(validator_steps, pod.status, &ValidatorStep::status);
  if (contains(pod.status, "Image")) {
    finding.say("Its image cannot be pulled.")
        .advise(
            Action::reconfigure,
            "Check the image's name, the pull secret and the way to the registry. The tag of a driver image "
            "ends in the node's distribution, and not every distribution has one.")
        .run("kubectl describe pod " + in_namespace);
  } else if (pod.stage == PodStage::validator && step != validator_steps.end()) {
    finding.say("{}", step->meaning)
        .advise(Action::collect_more, "Read that step's log, and the pod's events.")
        .run(fmt::format("kubectl logs {} -c {} --tail=40", in_namespace, step->container))
        .run("kubectl describe pod " + in_namespace);
  } else {
    finding.advise(Action::collect_more, "Read that pod's log and its events.")
        .run(fmt::format("kubectl logs {} --all-containers --tail=60{}", in_namespace,
                         contains(pod.status, "CrashLoop") ? " --previous" : ""))
        .run("kubectl describe pod " + in_namespace);
  }
  if (pod.stage != PodStage::driver && pod.stage < PodStage::validator && pod.status.starts_with("Init:0/")) {
    finding.say("It waits for the driver, from the driver pod or from the host.");
  }
}

void report_stuck_pods(std::vector<const OperatorPod*> stuck, Verdicts& out) {
  std::ranges::sort(stuck, {}, [](const OperatorPod* pod) {
    return std::tuple(pod->stage, !pod->is_failing(), std::string_view(pod->name));
  });
  const OperatorPod& first = *stuck.front();
  const FindingBuilder finding =
      out.fail(Subject::host(), stuck.size())
          .say("The pod {} is not ready: {}{}.", first.name, first.status,
               first.restarts > 0 ? ", after " + count_of(static_cast<size_t>(first.restarts), "restart")
                                  : "");
  advise_on_pod(first, finding);
  if (stuck.size() > 1) {
    finding.say("{} of the same or a later stage {} not ready either.",
                count_of(stuck.size() - 1, "more pod"), stuck.size() == 2 ? "is" : "are");
  }
  if (first.stage <= PodStage::toolkit || first.status == validator_steps.front().status) {
    finding.mark(event::early_pod_not_ready);
  }
  for (const OperatorPod* pod : stuck) {
    finding.cite(pod->evidence);
  }
}

void check_driver_upgrades(const Machine& machine, Verdicts& out) {
  for (const ClusterNode& node : machine.cluster.nodes) {
    const auto state = node.labels.find("nvidia.com/gpu-driver-upgrade-state");
    if (state != node.labels.end() && state->second.value == "upgrade-failed") {
      out.fail(Subject::host())
          .say("The GPU Operator could not upgrade this node's driver.")
          .cite(state->second.evidence)
          .advise(Action::collect_more,
                  "The operator's events say which step failed. Fix that, and set the label to "
                  "upgrade-required.")
          .run("kubectl get events -A --field-selector reason=GPUDriverUpgrade");
    }
  }
}

}  // namespace

void check_operator_pods(const Machine& machine, Verdicts& out) {
  const std::vector<OperatorPod>& pods = machine.cluster.pods;
  std::vector<const OperatorPod*> stuck;
  for (const OperatorPod& pod : pods) {
    if (is_stuck(machine, pod)) {
      stuck.push_back(&pod);
    }
  }
  const bool are_all_up = !pods.empty() && std::ranges::all_of(pods, &OperatorPod::is_settled);
  // The validator prints nvidia-smi's table when the driver has come.
  withdraw_log_findings(out, [&](const Finding& finding) {
    const bool has_driver_come = has_smi_answered(machine) || !stuck.empty();
    return finding.is_history || are_all_up ||
           (finding.event == event::validator_waits_for_driver && has_driver_come);
  });
  if (!stuck.empty()) {
    report_stuck_pods(stuck, out);
  } else if (are_all_up) {
    out.pass(pods.size());
  } else if (!pods.empty()) {
    out.skip({"GPU Operator pods that may still be starting", "kubectl get pods -A -o wide"}, pods.size());
  }
  check_driver_upgrades(machine, out);
}

}  // namespace topotriage
