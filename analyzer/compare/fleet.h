#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/compare/outliers.h"
#include "analyzer/compare/snapshot.h"

namespace topotriage {

struct FleetMachine {
  std::string input;
  std::optional<std::string> host;
  std::string kind;  // the platform and the product; machines are compared only within a kind
  Verdict verdict = Verdict::inconclusive;
  std::vector<std::string> causes;  // the codes of its warnings and errors that nothing else explains
  std::vector<InputError> errors;
  bool was_read = true;

  // Empty when unknown.
  std::string cluster_uuid;
  std::string clique;
  std::string imex_nodes;

  const std::string& name() const { return host ? *host : input; }
};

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
};

// Takes machines one at a time and in any order, and keeps a few kilobytes of each. It is not thread-safe.
class FleetBuilder {
 public:
  explicit FleetBuilder(size_t machines) : machines_(machines), settings_(machines) {}

  void add(size_t position, const std::string& input, const Snapshot& snapshot);
  void add_unread(size_t position, const std::string& input, std::vector<InputError> errors);

  // `expected_hosts` are the names of all that should have answered.
  Fleet finish(const std::vector<std::string>& expected_hosts = {}, const Policy& policy = {});

 private:
  std::vector<FleetMachine> machines_;
  SettingsTable settings_;
};

}  // namespace topotriage
