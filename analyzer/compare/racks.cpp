#include "analyzer/compare/racks.h"

#include <algorithm>
#include <memory>

#include "analyzer/compare/field_words.h"
#include "parsers/facts/text.h"
#include "parsers/rulebook/rulebook.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

using Trays = std::vector<size_t>;

struct Majority {
  std::string value;  // empty if no value is shared by more than half
  size_t count = 0;
  size_t total = 0;
  std::map<std::string, size_t> counts;  // of every value
};

Majority majority_of(const Fleet& fleet, const Trays& trays, std::string FleetMachine::* field) {
  Majority majority;
  for (const size_t tray : trays) {
    if (const std::string& value = fleet.machines[tray].*field; !value.empty()) {
      ++majority.counts[value];
      ++majority.total;
    }
  }
  for (const auto& [value, count] : majority.counts) {
    if (2 * count > majority.total) {
      majority.value = value;
      majority.count = count;
    }
  }
  return majority;
}

std::set<std::string_view> members_of(const std::string& node_list) {
  const std::vector<std::string_view> nodes = split_words(node_list);
  return {nodes.begin(), nodes.end()};
}

void add_rack_outlier(Fleet& fleet, size_t tray, const std::string& field, const std::string& value,
                      const Majority& usual) {
  fleet.outliers.push_back({tray, std::nullopt, "host", field, value, usual.value, usual.count, usual.total});
}

// The codes' own words speak of the GPUs within one node.
FindingWords words_for_stray(const Outlier& outlier) {
  const std::string message =
      fmt::format("This tray differs from {} of {} in its rack: {}.", outlier.usual_count,
                  outlier.known_count, field_in_words(outlier.field));
  return {message,
          outlier.field.starts_with("imex")
              ? "Give this tray the rack's nodes_config.cfg, in the same order, and restart nvidia-imex."
              : "Unless the tray was set apart on purpose, have the rack's operator add its GPUs to the "
                "rack's partition in NMX-C, then reset them."};
}

void add_rack_cause(FleetMachine& machine, const Outlier& outlier, const Policy& policy) {
  const Code code =
      outlier.field.starts_with("imex") ? code::imex_config_invalid : code::fabric_clique_mismatch;
  SnapshotFinding finding{.code = std::string(code.name),
                          .severity = Severity::warning,
                          .action = builtin_rulebook().find_code(code)->action};
  if (!apply_policy(policy, finding) || finding.severity == Severity::info) {
    return;
  }
  if (machine.find_cause(code) == nullptr) {
    machine.findings.push_back(
        {.code = finding.code,
         .severity = finding.severity,
         .action = finding.action,
         .details = std::make_shared<FindingDetails>(FindingDetails{.words = words_for_stray(outlier)})});
  }
  machine.verdict = worsened(machine.verdict, finding.severity);
}

// A rack may be cut into partitions on purpose, so only a small minority is taken for strays.
void find_stray_trays(Fleet& fleet, const Trays& rack, const std::string& name,
                      std::string FleetMachine::* field) {
  const Majority usual = majority_of(fleet, rack, field);
  for (const size_t tray : rack) {
    const std::string& value = fleet.machines[tray].*field;
    if (usual.value.empty() || value.empty() || value == usual.value) {
      continue;
    }
    if (const size_t alike = usual.counts.at(value); alike == 1 || 8 * alike <= usual.total) {
      add_rack_outlier(fleet, tray, name, value, usual);
    }
  }
}

// Jobs may have IMEX domains of their own, but two lists that share a node have to be the same list.
void find_clashing_node_lists(Fleet& fleet, const Trays& rack) {
  for (const size_t tray : rack) {
    const std::string& list = fleet.machines[tray].imex_nodes;
    const std::set<std::string_view> members = members_of(list);
    Trays domain;
    for (const size_t other : rack) {
      const std::string& other_list = fleet.machines[other].imex_nodes;
      const auto is_member = [&](std::string_view node) { return members.contains(node); };
      if ((!list.empty() && other_list == list) || std::ranges::any_of(split_words(other_list), is_member)) {
        domain.push_back(other);
      }
    }
    Majority usual = majority_of(fleet, domain, &FleetMachine::imex_nodes);
    if (usual.value.empty() && !domain.empty()) {  // a tie: the first tray's list stands
      usual.value = fleet.machines[domain.front()].imex_nodes;
      usual.count = 1;
    }
    if (list != usual.value) {
      add_rack_outlier(fleet, tray, members == members_of(usual.value) ? "imex_node_order" : "imex_nodes",
                       list, usual);
    }
  }
}

}  // namespace

void check_racks(Fleet& fleet, const Policy& policy) {
  const size_t first_rack_outlier = fleet.outliers.size();
  std::map<std::string, Trays> by_cluster;
  std::map<std::set<std::string_view>, Trays> by_imex_domain;
  std::map<std::pair<std::string, std::string>, Trays> by_clique;
  for (size_t tray = 0; tray < fleet.machines.size(); ++tray) {
    const FleetMachine& machine = fleet.machines[tray];
    if (!machine.cluster_uuid.empty() && machine.cluster_uuid != "none") {
      by_cluster[machine.cluster_uuid].push_back(tray);
      by_clique[{machine.cluster_uuid, machine.clique}].push_back(tray);
    }
    if (!machine.imex_nodes.empty()) {
      by_imex_domain[members_of(machine.imex_nodes)].push_back(tray);
    }
  }
  // A tray that has left its cluster is still known to belong there by its IMEX node list.
  for (const auto& [members, domain] : by_imex_domain) {
    find_stray_trays(fleet, domain, "cluster_uuid", &FleetMachine::cluster_uuid);
  }
  for (const auto& [cluster, rack] : by_cluster) {
    find_stray_trays(fleet, rack, "clique", &FleetMachine::clique);
    find_clashing_node_lists(fleet, rack);
  }
  for (size_t i = first_rack_outlier; i < fleet.outliers.size(); ++i) {
    const Outlier& outlier = fleet.outliers[i];
    add_rack_cause(fleet.machines[outlier.machine], outlier, policy);
  }
  for (auto& [key, trays] : by_clique) {
    fleet.cliques.push_back({key.first, key.second, std::move(trays)});
  }
}

}  // namespace topotriage
