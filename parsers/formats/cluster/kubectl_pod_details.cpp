// The GPU Operator's pods in kubectl describe pod, and in kubectl get pods as YAML or JSON. None of them
// shows a pod's age.
#include <algorithm>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/cluster/kubectl_fields.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

constexpr std::string_view kubectl_pod_details_sample = R"(
kind: Pod
metadata:
  name: nvidia-driver-daemonset-x7k2p
spec:
  nodeName: gpu-07
status:
  containerStatuses:
  - ready: false
    restartCount: 38
    state:
      waiting:
        reason: CrashLoopBackOff
  phase: Running
)";

class KubectlPodDetailsParser : public TextParser {
 public:
  explicit KubectlPodDetailsParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const KubectlField field = split_kubectl_field(line.text);
    if (field.key == "kind" && field.value == "Pod") {
      finish();
      expects_name_ = true;
      return false;
    }
    const bool is_described = field.key == "Name";
    if (is_described || (field.key == "name" && expects_name_)) {
      finish();
      return start_pod(field.value, line);
    }
    return pod_ && read_state(field, line);
  }

  void finish() override {
    std::vector<OperatorPod>& pods = context_.facts.cluster.pods;
    // A DaemonSet has such a name too, and no phase.
    if (pod_ && !phase_.empty() && context_.facts.has_room_for_record(pods.size(), context_.source)) {
      pod_->is_ready = phase_ == "Running" && is_each_container_ready_.value_or(false);
      pod_->status = pod_->status.empty() ? phase_ : pod_->status;
      pods.push_back(std::move(*pod_));
    }
    pod_.reset();
    phase_.clear();
    is_each_container_ready_.reset();
    expects_name_ = false;
    is_waiting_ = false;
    is_of_init_container_ = false;
  }

 private:
  bool start_pod(std::string_view name, const Line& line) {
    if (const std::optional<PodStage> stage = stage_of_pod(name)) {
      pod_ = {.name = std::string(name), .stage = *stage, .evidence = context_.evidence(line)};
    }
    return pod_.has_value();
  }

  bool read_state(const KubectlField& field, const Line& line) {
    const std::string_view key = field.key;
    if (key == "Node" || key == "nodeName") {
      pod_->node = field.value == "<none>" ? "" : before(field.value, "/");
    } else if (key == "Status" || key == "phase") {
      phase_ = before(field.value, " ");
    } else if (key == "Init Containers" || key == "initContainerStatuses") {
      is_of_init_container_ = true;
    } else if (key == "Containers" || key == "containerStatuses") {
      is_of_init_container_ = false;
    } else if (key == "Ready" || key == "ready") {
      read_readiness(to_lower(field.value) == "true");
    } else if (key == "Restart Count" || key == "restartCount") {
      pod_->restarts = std::max(pod_->restarts, parse_integer(field.value).value_or(0));
    } else if (key == "State" || key == "waiting") {
      is_waiting_ = key == "waiting" || field.value == "Waiting";
    } else if ((key == "Reason" || key == "reason") && std::exchange(is_waiting_, false)) {
      read_reason_to_wait(field.value, line);
    } else {
      return false;
    }
    return true;
  }

  void read_readiness(bool is_ready) {
    if (!is_of_init_container_) {
      is_each_container_ready_ = is_each_container_ready_.value_or(true) && is_ready;
    }
  }

  // The containers after a failing one merely say PodInitializing.
  void read_reason_to_wait(std::string_view reason, const Line& line) {
    if (!pod_->is_failing()) {
      pod_->status = std::string(is_of_init_container_ ? "Init:" : "").append(reason);
      pod_->evidence = context_.evidence(line);
    }
  }

  TextContext& context_;
  std::optional<OperatorPod> pod_;
  std::string phase_;
  std::optional<bool> is_each_container_ready_;
  bool expects_name_ = false;
  bool is_waiting_ = false;
  bool is_of_init_container_ = false;
};

}  // namespace

Format kubectl_pod_details_format() {
  return {.name = "Kubernetes pod",
          .sample = kubectl_pod_details_sample,
          .by_text = make_text_parser<KubectlPodDetailsParser>,
          .opening = {.starts = {"Name: ", "State: ", "Containers:", "Ready: ", "kind: Pod",
                                 "name: ", "nodeName: ", "containerStatuses:", "initContainerStatuses:",
                                 "phase: ", "ready: ", R"("kind": "Pod")", R"("name": )", R"("nodeName": )",
                                 R"("containerStatuses":)", R"("initContainerStatuses":)", R"("phase": )",
                                 R"("ready": )"}},
          .for_redact = {.context = {{listing_reach, R"(^"?kind"?: "?Pod\b)"}}}};
}

}  // namespace topotriage
