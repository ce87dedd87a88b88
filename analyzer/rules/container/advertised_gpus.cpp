// Whether a Kubernetes node offers all of its GPUs. Capacity counts those that the device plugin found, and
// allocatable the healthy ones; neither falls when pods use them.
#include <algorithm>
#include <string>

#include "analyzer/model/tables/gpu_models.h"
#include "analyzer/rules/core/log_findings.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr std::string_view whole_gpus = "nvidia.com/gpu";
constexpr std::string_view plugin_log_command =
    "kubectl logs -n gpu-operator -l app=nvidia-device-plugin-daemonset --prefix --tail=40";

std::string_view node_label(const ClusterNode& node, std::string_view name) {
  const auto found = node.labels.find(name);
  return found == node.labels.end() ? std::string_view() : found->second.value;
}

// Mixed MIG and renamed time slices leave nvidia.com/gpu at 0, or lower than the number of GPUs.
bool offers_other_resource(const ClusterNode& node, std::string_view resource) {
  return std::ranges::any_of(
      node.allocatable, [&](const auto& other) { return other.first != resource && other.second.value > 0; });
}

bool is_plugin_expected(const Machine& machine, const ClusterNode& node) {
  const std::string_view deploy = node_label(node, "nvidia.com/gpu.deploy.device-plugin");
  const auto is_starting = [](const OperatorPod& pod) { return !pod.is_settled() && pod.is_young(); };
  return (deploy.empty() || deploy == "true") &&
         !node_label(node, "nvidia.com/gpu.workload.config").starts_with("vm-") &&
         node_label(node, "nvidia.com/gpu.deploy.operands") != "false" &&
         std::ranges::none_of(machine.cluster.pods, is_starting);
}

bool report_unhealthy_resources(const ClusterNode& node, Verdicts& out) {
  for (const auto& [resource, capacity] : node.capacity) {
    const auto found = node.allocatable.find(resource);
    if (found == node.allocatable.end() || found->second.value >= capacity.value) {
      continue;
    }
    const int allocatable = found->second.value;
    // A resource that a MIG change has retired keeps its capacity for some minutes.
    if (allocatable == 0 && offers_other_resource(node, resource)) {
      continue;
    }
    out.fail(Subject::host())
        .say("The node has a capacity of {} {}, and {} allocatable: {}.", capacity.value, resource,
             allocatable == 0 ? "none is" : fmt::format("only {} are", allocatable),
             allocatable == 0 ? "the device plugin is down, or has marked them all unhealthy"
                              : "the device plugin has marked the rest unhealthy")
        .cite(found->second.evidence)
        .cite(capacity.evidence)
        .run(plugin_log_command);
    return true;
  }
  return false;
}

bool is_one_short_of_a_board(const ClusterNode& node, int gpus) {
  constexpr int gpus_on_board = 8;
  std::string product(node_label(node, "nvidia.com/gpu.product"));
  std::ranges::replace(product, '-', ' ');
  const GpuModel* model = gpu_model_of_name(product);
  return gpus == gpus_on_board - 1 && model != nullptr && model->is_module() && !contains(product, "MIG");
}

bool report_gpus_not_found(const ClusterNode& node, Verdicts& out) {
  const auto capacity = node.capacity.find(whole_gpus);
  if (capacity == node.capacity.end() || capacity->second.value == 0 ||
      offers_other_resource(node, whole_gpus)) {
    return false;
  }
  const int replicas = std::max(1, parse_integer(node_label(node, "nvidia.com/gpu.replicas")).value_or(1));
  const int found = capacity->second.value / replicas;
  const int labelled = parse_integer(node_label(node, "nvidia.com/gpu.count")).value_or(0);
  if (found >= labelled && !is_one_short_of_a_board(node, found)) {
    return false;
  }
  const FindingBuilder finding = out.fail(Subject::host()).cite(capacity->second.evidence);
  if (found < labelled) {
    finding
        .say("The node is labelled with {} GPUs, and the device plugin found {} when it started.", labelled,
             found)
        .cite(node.labels.at("nvidia.com/gpu.count").evidence);
  } else {
    finding.say("The device plugin found {} GPUs of a model that is built in eights.", found)
        .rate(Severity::warning)
        .cite(node.labels.at("nvidia.com/gpu.product").evidence);
  }
  finding
      .advise(Action::collect_more,
              "Find the missing GPU on the node, with nvidia-smi and the kernel log. Once it is back, "
              "restart the "
              "device plugin's pod.")
      .run("nvidia-smi -L")
      .run("sudo dmesg | grep NVRM");
  return true;
}

void report_no_resource(const ClusterNode& node, Verdicts& out) {
  const auto present = std::ranges::find_if(node.labels, [](const auto& label) {
    return label.first.ends_with(".present") && label.second.value == "true";
  });
  const auto capacity = node.capacity.find(whole_gpus);
  if (capacity != node.capacity.end()) {
    out.fail(Subject::host())
        .say("The node offers no GPU: the device plugin did register once, and is down or finds none now.")
        .cite(capacity->second.evidence)
        .run(plugin_log_command);
  } else if (present != node.labels.end() && node.shows_capacity) {
    out.fail(Subject::host())
        .rate(Severity::warning)
        .say(
            "The node has an NVIDIA GPU and offers none: the device plugin has never registered. That is "
            "normal "
            "where DRA or passthrough hands the GPUs out.")
        .cite(present->second.evidence)
        .advise(Action::collect_more,
                "See whether the device plugin's pod runs on the node, and read its log.")
        .run("kubectl get pods -A -o wide | grep nvidia-");
  }
}

void check_cluster_node(const Machine& machine, const ClusterNode& node, Verdicts& out) {
  if (!is_plugin_expected(machine, node) || report_unhealthy_resources(node, out) ||
      report_gpus_not_found(node, out)) {
    return;
  }
  if (std::ranges::none_of(node.capacity, [](const auto& resource) { return resource.second.value > 0; })) {
    report_no_resource(node, out);
  } else if (!node.allocatable.empty()) {
    out.pass();
  }
}

// The plugin names GPUs by UUID.
void add_addresses_of_marked_gpus(const Machine& machine, Finding& finding) {
  for (const Gpu* gpu : machine.gpus.records()) {
    if (gpu->uuid && gpu->address && std::ranges::count(finding.events, *gpu->uuid, &LogEvent::variant) > 0) {
      FindingBuilder(finding).affect({*gpu->address});
    }
  }
}

}  // namespace

void check_gpus_are_advertised(const Machine& machine, Verdicts& out) {
  if (Finding* marked = standing_log_finding(out)) {
    add_addresses_of_marked_gpus(machine, *marked);
  }
  for (const ClusterNode& node : machine.cluster.nodes) {
    check_cluster_node(machine, node, out);
  }
}

}  // namespace topotriage
