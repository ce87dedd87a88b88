#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/compare/fleet_baseline.h"
#include "analyzer/compare/fleet_machine.h"
#include "analyzer/compare/history.h"
#include "analyzer/compare/outliers.h"
#include "analyzer/compare/snapshot.h"

namespace topotriage {

// Machines are given by their positions in Fleet::machines.
struct FleetCause {
  std::string code;
  std::vector<size_t> machines;
};

// The trays of one NVLink cluster that share a clique.
struct FleetClique {
  std::string cluster_uuid;
  std::string clique;
  std::vector<size_t> machines;
};

struct Fleet {
  std::vector<FleetMachine> machines;
  std::vector<FleetCause> causes;  // the commonest first
  std::vector<Outlier> outliers;   // by machine
  std::vector<FleetClique> cliques;
  std::map<Departure, std::vector<size_t>> departures;  // from the baseline
  std::optional<FleetHistory> history;
};

struct FleetOptions {
  Policy policy;
  std::optional<FleetBaseline> baseline;
  bool keeps_details = false;  // each finding's words and evidence
};

// Takes inputs one at a time, in any order and from several threads at once.
class FleetBuilder {
 public:
  explicit FleetBuilder(size_t inputs, FleetOptions options = {})
      : options_(std::move(options)), entries_(inputs) {}

  // An input that shows several hosts is added once for each.
  void add(size_t position, const std::string& input, Snapshot snapshot);
  void add_unread(size_t position, const std::string& input, std::vector<InputError> errors);

  // `expected_hosts` are the names of all that should have answered.
  Fleet finish(const std::vector<std::string>& expected_hosts = {});

 private:
  struct Entry {
    FleetMachine machine;
    std::optional<SettingsTable::RowId> settings;
    std::vector<const Departure*> departures;
  };

  void drop_mentions_of_known_hosts();

  const FleetOptions options_;
  std::mutex mutex_;
  std::vector<std::vector<Entry>> entries_;  // by input
  SettingsTable settings_;
  std::map<Coverage, std::shared_ptr<const Coverage>> coverages_;
  std::set<Departure> departures_;
};

}  // namespace topotriage
