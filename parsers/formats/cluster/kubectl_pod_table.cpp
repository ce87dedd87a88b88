// The GPU Operator's rows in kubectl get pods, with or without the header, -A and -o wide.
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view kubectl_pod_table_sample = R"(
NAME                              READY   STATUS             RESTARTS        AGE   IP          NODE
nvidia-driver-daemonset-x7k2p     0/1     CrashLoopBackOff   38 (3m9s ago)   3h    10.1.0.12   gpu-07
nvidia-operator-validator-b9qzt   0/1     Init:0/4           0               3h    10.1.0.14   gpu-07
)";

// "5h43m", "2d22h", "47s"
std::optional<double> seconds_of_pod_age(std::string_view age) {
  constexpr std::string_view units = "smhdy";
  constexpr std::array<double, 5> unit_seconds = {1, 60, 3600, 86400, 365 * 86400};
  double seconds = 0;
  while (!age.empty()) {
    const std::optional<int> count = parse_integer(consume_while(age, is_digit));
    const size_t unit = age.empty() ? std::string_view::npos : units.find(age.front());
    if (!count || unit == std::string_view::npos) {
      return std::nullopt;
    }
    seconds += *count * unit_seconds.at(unit);
    age.remove_prefix(1);
  }
  return seconds;
}

class KubectlPodTableParser : public TextParser {
 public:
  explicit KubectlPodTableParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    static const Pattern row(
        R"(^\s*(?:[\w-]+\s+)?(?:pod/)?([a-z][a-z\d.-]+)\s+(\d+)/(\d+)\s+([A-Z][\w:/]+))"
        R"((?:\s+(\d+)(?: \(\w+ ago\))?(?:\s+(\S+)(?:\s+(?:[\da-f.:]+|<none>)\s+([\w.-]+))?)?)?)");
    const auto found = row.find(line.text);
    const std::optional<PodStage> stage = found ? stage_of_pod((*found)[1]) : std::nullopt;
    if (!stage) {
      return false;
    }
    const Captures& cells = *found;
    std::vector<OperatorPod>& pods = context_.facts.cluster.pods;
    if (context_.facts.has_room_for_record(pods.size(), context_.source)) {
      pods.push_back({.name = std::string(cells[1]),
                      .stage = *stage,
                      .node = std::string(cells[7]),
                      .status = std::string(cells[4]),
                      .is_ready = cells[4] == "Running" && cells[2] == cells[3],
                      .restarts = parse_integer(cells[5]).value_or(0),
                      .age = cells[6].empty() ? std::nullopt : seconds_of_pod_age(cells[6]),
                      .evidence = context_.evidence(line)});
    }
    return true;
  }

 private:
  TextContext& context_;
};

}  // namespace

Format kubectl_pod_table_format() {
  return {
      .name = "Kubernetes pods",
      .sample = kubectl_pod_table_sample,
      .by_text = make_text_parser<KubectlPodTableParser>,
      .opening = {.cues = {"nvidia-driver-", "nvidia-gpu-d", "nvidia-container-toolkit",
                           "nvidia-device-plugin", "nvidia-cuda-validator", "nvidia-operator-validator",
                           "gpu-feature-discovery", "nvidia-dcgm", "nvidia-mig-manager", "gpu-operator-"}}};
}

}  // namespace topotriage
