#include "analyzer/pipeline/cluster_hosts.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/rulebook/rule.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

using PodsByName = std::map<std::string, OperatorPod, std::less<>>;

// A must-gather shows each pod three times. Only the table has its age.
PodsByName merge_pods(std::vector<OperatorPod> pods) {
  std::ranges::sort(pods, [](const OperatorPod& one, const OperatorPod& other) {
    // In one paste, the later row is the newer.
    return std::tuple(one.age.has_value(), one.evidence) > std::tuple(other.age.has_value(), other.evidence);
  });
  PodsByName merged;
  for (const OperatorPod& pod : pods) {
    OperatorPod& known = merged.try_emplace(pod.name, pod).first->second;
    known.node = known.node.empty() ? pod.node : known.node;
  }
  return merged;
}

// "gpu_operand_pod_NAME.log", ".previous.log" or ".descr"; null for any other file.
const OperatorPod* pod_of_source(std::string_view source, const PodsByName& pods) {
  std::string_view name = base_name(source);
  consume(name, "gpu_operand_pod_");
  name = name.substr(0, name.rfind('.'));
  const auto found = pods.find(before(name, ".previous"));
  return found == pods.end() ? nullptr : &found->second;
}

std::string node_of_source(std::string_view source, const PodsByName& pods) {
  std::string_view name = base_name(source);
  if (consume(name, "gpu_device_usage_")) {
    return std::string(name.substr(0, name.rfind(".log")));
  }
  // People name their own bug reports so too, and put a date there.
  if (consume(name, "nvidia-bug-report_")) {
    const std::string_view node = name.substr(0, name.rfind(".log"));
    const bool is_node = std::ranges::any_of(pods, [&](const auto& pod) { return pod.second.node == node; });
    return is_node ? std::string(node) : "";
  }
  const OperatorPod* pod = pod_of_source(source, pods);
  return pod == nullptr ? "" : pod->node;
}

// A bug report made in the driver pod has that pod's name for its host.
void name_sources_by_node(const PodsByName& pods, Facts& facts) {
  std::map<std::string, std::string> nodes;
  for (const Source& source : facts.sources) {
    if (std::string node = node_of_source(source.name, pods); !node.empty()) {
      nodes.emplace(source.name, std::move(node));
    }
  }
  std::erase_if(facts.host.names,
                [&](const Seen<std::string>& name) { return nodes.contains(name.evidence.source); });
  for (const auto& [source, node] : nodes) {
    facts.host.names.push_back({node, {.source = source}});
  }
}

void drop_lines_of_good_starts(const PodsByName& pods, Facts& facts) {
  const auto is_excused = [&](const Evidence& line) {
    const OperatorPod* pod = pod_of_source(line.source, pods);
    return pod != nullptr && (pod->is_settled() || (pod->is_young() && !pod->is_failing()));
  };
  const auto is_from_start = [](const LogEvent& event) {
    return event.rule->is_in(group::pod_start) || !event.first.evidence.source.ends_with(".log") ||
           event.first.evidence.source.ends_with(".previous.log");
  };
  for (auto& [host, logs] : facts.logs) {
    std::erase_if(logs.events, [&](const LogEvent& event) {
      return is_excused(event.first.evidence) && is_from_start(event);
    });
  }
  std::erase_if(facts.gpu.nvml_errors, [&](const NvmlError& error) { return is_excused(error.evidence); });
}

ClusterFacts& cluster_facts_for(const std::string& node, const Evidence& place, Facts& facts) {
  if (node.empty()) {
    return facts.cluster;
  }
  facts.prefixed.push_back({.source = place.source, .hosts = node});
  return facts.prefixed.back().facts.cluster;
}

}  // namespace

void give_cluster_facts_to_nodes(Facts& facts) {
  ClusterFacts all = std::exchange(facts.cluster, {});
  for (PrefixedFacts& part : facts.prefixed) {
    const ClusterFacts more = std::exchange(part.facts.cluster, {});
    all.nodes.insert(all.nodes.end(), more.nodes.begin(), more.nodes.end());
    all.pods.insert(all.pods.end(), more.pods.begin(), more.pods.end());
  }
  const PodsByName pods = merge_pods(std::move(all.pods));
  name_sources_by_node(pods, facts);
  drop_lines_of_good_starts(pods, facts);

  for (const ClusterNode& node : all.nodes) {
    cluster_facts_for(node.name, node.evidence, facts).nodes.push_back(node);
  }
  for (const auto& [name, pod] : pods) {
    // The operator itself runs on any node, which need have no GPU and is not to blame.
    if (pod.stage != PodStage::gpu_operator) {
      cluster_facts_for(pod.node, pod.evidence, facts).pods.push_back(pod);
    } else if (!pod.is_settled()) {
      facts.cluster.pods.push_back(pod);
    }
  }
}

}  // namespace topotriage
