#include "analyzer/compare/fleet.h"

#include <algorithm>

#include "analyzer/compare/racks.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string field_or_empty(const Snapshot& snapshot, const std::string& name) {
  const auto found = snapshot.fields.find(name);
  return found == snapshot.fields.end() ? "" : found->second;
}

std::string kind_of_machine(const Snapshot& snapshot) {
  const std::string platform = field_or_empty(snapshot, "platform");
  const std::string product = field_or_empty(snapshot, "product");
  if (platform.empty() || product.empty()) {
    return platform.empty() && product.empty() ? "unknown hardware" : platform + product;
  }
  return fmt::format("{} ({})", platform, product);
}

// A fault can hide the platform, as when the GPUs are gone, so such a machine joins others of its product.
void adopt_platforms(std::vector<FleetMachine>& machines) {
  std::map<std::string, std::string> kind_by_product;
  for (const FleetMachine& machine : machines) {
    if (const std::string_view product = after(machine.kind, " ("); product.ends_with(')')) {
      kind_by_product.try_emplace(std::string(product.substr(0, product.size() - 1)), machine.kind);
    }
  }
  for (FleetMachine& machine : machines) {
    if (const auto found = kind_by_product.find(machine.kind); found != kind_by_product.end()) {
      machine.kind = found->second;
    }
  }
}

void add_silent_hosts(const std::vector<std::string>& expected_hosts, std::vector<FleetMachine>& machines) {
  std::set<std::string, std::less<>> heard;
  for (const FleetMachine& machine : machines) {
    heard.insert(to_lower(before(machine.host.value_or(""), ".")));
    heard.insert(to_lower(before(base_name(machine.input), ".")));
  }
  for (const std::string& host : expected_hosts) {
    if (heard.insert(to_lower(before(host, "."))).second) {
      machines.push_back({.input = host,
                          .host = host,
                          .kind = "not read",
                          .errors = {{ErrorType::collection_failed, host, "it never answered"}},
                          .was_read = false});
    }
  }
}

std::vector<FleetCause> group_by_cause(const std::vector<FleetMachine>& machines) {
  std::map<std::string, std::vector<size_t>> by_code;
  for (size_t position = 0; position < machines.size(); ++position) {
    for (const std::string& code : machines[position].causes) {
      by_code[code].push_back(position);
    }
  }
  std::vector<FleetCause> causes;
  causes.reserve(by_code.size());
  for (auto& [code, positions] : by_code) {
    causes.push_back({code, std::move(positions)});
  }
  std::ranges::stable_sort(causes, std::greater(),
                           [](const FleetCause& cause) { return cause.machines.size(); });
  return causes;
}

}  // namespace

void FleetBuilder::add(size_t position, const std::string& input, const Snapshot& snapshot) {
  FleetMachine& machine = machines_.at(position);
  machine = {.input = input,
             .host = snapshot.host,
             .kind = kind_of_machine(snapshot),
             .verdict = snapshot.verdict,
             .errors = snapshot.errors,
             .cluster_uuid = field_or_empty(snapshot, "cluster_uuid"),
             .clique = field_or_empty(snapshot, "clique"),
             .imex_nodes = field_or_empty(snapshot, "imex_nodes")};
  for (const SnapshotFinding& finding : snapshot.findings) {
    if (finding.is_root_cause && finding.severity != Severity::info &&
        std::ranges::count(machine.causes, finding.code) == 0) {
      machine.causes.push_back(finding.code);
    }
  }
  settings_.add(position, snapshot);
}

void FleetBuilder::add_unread(size_t position, const std::string& input, std::vector<InputError> errors) {
  machines_.at(position) = {
      .input = input, .kind = "not read", .errors = std::move(errors), .was_read = false};
}

Fleet FleetBuilder::finish(const std::vector<std::string>& expected_hosts, const Policy& policy) {
  Fleet fleet{.machines = std::move(machines_)};
  adopt_platforms(fleet.machines);
  std::map<std::string, std::vector<size_t>> by_kind;
  for (size_t position = 0; position < fleet.machines.size(); ++position) {
    by_kind[fleet.machines[position].kind].push_back(position);
  }
  for (const auto& [kind, positions] : by_kind) {
    settings_.find_outliers(positions, fleet.outliers);
  }
  check_racks(fleet, policy);
  std::ranges::sort(fleet.outliers);
  add_silent_hosts(expected_hosts, fleet.machines);
  fleet.causes = group_by_cause(fleet.machines);
  return fleet;
}

}  // namespace topotriage
