#include "analyzer/compare/fleet.h"

#include <algorithm>
#include <utility>

#include "analyzer/compare/host_keys.h"
#include "analyzer/compare/racks.h"
#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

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
  if (expected_hosts.empty()) {
    return;
  }
  HostKeys keys;
  for (const std::string& host : expected_hosts) {
    keys.add(host);
  }
  for (const FleetMachine& machine : machines) {
    keys.add(machine.node_name());
  }
  std::set<std::string> heard;
  for (const FleetMachine& machine : machines) {
    heard.insert(keys.key_of(machine.node_name()));
    heard.insert(keys.key_of(host_named_by_file(machine.input)));
  }
  for (const std::string& host : expected_hosts) {
    if (heard.insert(keys.key_of(host)).second) {
      machines.push_back({.input = host,
                          .host = host,
                          .kind = std::string(unread_kind),
                          .errors = {{ErrorType::collection_failed, host, "it never answered"}},
                          .was_read = false});
    }
  }
}

std::vector<FleetCause> group_by_cause(const std::vector<FleetMachine>& machines) {
  std::map<std::string, std::vector<size_t>> by_code;
  for (size_t position = 0; position < machines.size(); ++position) {
    for (const std::string& code : machines[position].causes()) {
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

void FleetBuilder::add(size_t position, const std::string& input, Snapshot snapshot) {
  const std::vector<Departure> departures =
      options_.baseline ? hold_to_baseline(snapshot, *options_.baseline, options_.policy)
                        : std::vector<Departure>();
  // A saved report was made under another policy, or none.
  for (SnapshotFinding& finding : snapshot.findings) {
    if (const auto action = options_.policy.actions.find(finding.code);
        action != options_.policy.actions.end()) {
      finding.action = action->second;
    }
  }
  Entry entry{fleet_machine_of(input, snapshot, options_.keeps_details)};

  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Coverage>& coverage = coverages_[snapshot.coverage];
  if (!coverage) {
    coverage = std::make_shared<Coverage>(snapshot.coverage);
  }
  entry.machine.coverage = coverage;
  entry.settings = settings_.add(snapshot);
  for (const Departure& departure : departures) {
    entry.departures.push_back(&*departures_.insert(departure).first);
  }
  entries_.at(position).push_back(std::move(entry));
}

void FleetBuilder::add_unread(size_t position, const std::string& input, std::vector<InputError> errors) {
  const std::lock_guard lock(mutex_);
  entries_.at(position).push_back(
      {{.input = input, .kind = std::string(unread_kind), .errors = std::move(errors), .was_read = false}});
}

// A job's log in one node's bundle names the job's other nodes, of which it shows nothing.
void FleetBuilder::drop_mentions_of_known_hosts() {
  const auto is_mention = [](const Entry& entry) {
    const FleetMachine& machine = entry.machine;
    return machine.verdict == Verdict::inconclusive && machine.findings.empty() &&
           machine.kind == unknown_kind;
  };
  std::set<std::string> known;
  for (const std::vector<Entry>& entries : entries_) {
    for (const Entry& entry : entries) {
      if (entries.size() == 1 || !is_mention(entry)) {
        known.insert(short_host_name(entry.machine.node_name()));
      }
    }
  }
  for (std::vector<Entry>& entries : entries_) {
    if (entries.size() > 1) {
      std::erase_if(entries, [&](const Entry& entry) {
        return is_mention(entry) && entry.machine.errors.empty() &&
               !known.insert(short_host_name(entry.machine.node_name())).second;
      });
    }
  }
}

Fleet FleetBuilder::finish(const std::vector<std::string>& expected_hosts) {
  drop_mentions_of_known_hosts();
  Fleet fleet;
  fleet.machines.reserve(entries_.size());
  std::vector<SettingsTable::Member> members;
  for (std::vector<Entry>& entries : entries_) {
    for (Entry& entry : std::exchange(entries, {})) {
      const size_t position = fleet.machines.size();
      fleet.machines.push_back(std::move(entry.machine));
      if (entry.settings) {
        members.push_back({position, *entry.settings});
      }
      for (const Departure* departure : entry.departures) {
        fleet.departures[*departure].push_back(position);
      }
    }
  }
  adopt_platforms(fleet.machines);
  std::map<std::string, std::vector<SettingsTable::Member>> by_kind;
  for (const SettingsTable::Member& member : members) {
    by_kind[fleet.machines[member.machine].kind].push_back(member);
  }
  for (const auto& [kind, alike] : by_kind) {
    settings_.find_outliers(alike, fleet.outliers);
  }
  check_racks(fleet, options_.policy);
  std::ranges::sort(fleet.outliers);
  add_silent_hosts(expected_hosts, fleet.machines);
  fleet.causes = group_by_cause(fleet.machines);
  return fleet;
}

}  // namespace topotriage
