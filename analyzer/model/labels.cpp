#include "analyzer/model/labels.h"

#include <algorithm>
#include <set>

#include "analyzer/model/fabric/imex_domain_id.h"
#include "analyzer/model/gpu/clique.h"
#include "analyzer/model/machine.h"
#include "parsers/facts/ip_address.h"

namespace topotriage {
namespace {

constexpr std::string_view clique_label = "nvidia.com/gpu.clique";
constexpr std::string_view imex_domain_label = "nvidia.com/gpu.imex-domain";

// The clique that every attached GPU is in, or why there is none.
struct SharedClique {
  std::optional<Clique> clique;
  std::string_view why_none;
};

SharedClique shared_clique(const Gpus& gpus) {
  if (std::ranges::none_of(gpus.records(), [](const Gpu* gpu) { return gpu->fabric.state.has_value(); })) {
    return {.why_none = "the input shows no GPU's fabric state; add the output of nvidia-smi -q"};
  }
  std::set<Clique> cliques;
  for (const Gpu* gpu : gpus.records()) {
    if (!is_attached(gpu->fabric)) {
      continue;
    }
    const std::optional<Clique> clique = clique_of(gpu->fabric);
    if (!clique) {
      return {.why_none = "the input does not show every attached GPU's cluster UUID and clique id"};
    }
    cliques.insert(*clique);
  }
  if (cliques.empty()) {
    return {.why_none = "no GPU is attached to a fabric"};
  }
  if (cliques.size() > 1) {
    return {.why_none = "the attached GPUs differ in cluster UUID or clique id"};
  }
  if (!cliques.begin()->is_multi_node()) {
    return {.why_none = "the cluster UUID is zero, as on any single-node fabric"};
  }
  return {.clique = *cliques.begin()};
}

// Why the device plugin would refuse the file; empty if it would not.
std::string objection_to(const std::optional<ImexNodeFile>& file) {
  if (!file) {
    return "the input holds no nodes_config.cfg";
  }
  if (file->lines.empty()) {
    return "nodes_config.cfg is empty";
  }
  for (const Seen<std::string>& line : file->lines) {
    if (!is_ip_address(line.value)) {
      return fmt::format("line {} of {} is not a bare IP address", line.evidence.line.value_or(0),
                         line.evidence.source);
    }
  }
  return {};
}

}  // namespace

Labels derive_labels(const Machine& machine, ImexAlgorithm algorithm) {
  Labels labels;
  const auto [clique, why_none] = shared_clique(machine.gpus);
  if (!clique) {
    labels.why_missing.push_back(fmt::format("no {} or {}: {}", clique_label, imex_domain_label, why_none));
    return labels;
  }
  labels.values.emplace(clique_label, fmt::format("{}.{}", clique->cluster_uuid, clique->id));

  const Imex& imex = machine.services.imex;
  if (const std::string objection = objection_to(imex.node_file); !objection.empty()) {
    labels.why_missing.push_back(fmt::format("no {}: {}", imex_domain_label, objection));
    return labels;
  }
  labels.values.emplace(imex_domain_label,
                        fmt::format("{}.{}", imex_domain_id(imex.nodes, algorithm), clique->id));
  return labels;
}

}  // namespace topotriage
