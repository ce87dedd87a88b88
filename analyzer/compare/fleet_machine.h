#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/compare/snapshot.h"

namespace topotriage {

inline constexpr std::string_view unknown_kind = "unknown hardware";
inline constexpr std::string_view unread_kind = "not read";

// Among a machine's formats if it was held to a baseline.
inline constexpr std::string_view baseline_format = "baseline";

// What a page shows of a finding.
struct FindingDetails {
  std::string part;  // "GPU 4 · 0000:9b:00.0 · serial 1650000000249 · slot 5"
  FindingWords words;
};

struct FleetFinding {
  std::string code;
  Severity severity = Severity::info;
  Action action = Action::none;
  bool is_root_cause = true;
  std::vector<Address> devices;                   // the part to blame and those like it, not their victims
  std::shared_ptr<const FindingDetails> details;  // only where they were asked for

  bool is_alarm() const { return severity != Severity::info; }
  bool is_cause() const { return is_alarm() && is_root_cause; }
};

// A card that can be known again in another host.
struct FleetPart {
  std::string subject;  // its address, or "gpu3" where the input shows none
  std::string serial;   // a GPU's UUID where the input shows no serial
};

// What a fleet keeps of each machine: two or three kilobytes.
struct FleetMachine {
  std::string input;
  std::optional<std::string> host;
  std::string kind;  // the platform and the product; machines are compared only within a kind
  Verdict verdict = Verdict::inconclusive;
  std::vector<FleetFinding> findings;  // the likeliest root cause first
  std::vector<InputError> errors;
  bool was_read = true;

  std::vector<FleetPart> parts;
  std::shared_ptr<const Coverage> coverage = no_coverage();  // like machines share one

  // Empty when unknown.
  std::string cluster_uuid;
  std::string clique;
  std::string imex_nodes;

  const std::string& name() const { return host ? *host : input; }

  // The host's name, or else what its file is named after: "node17" for "bundles/node17.tar.gz".
  std::string node_name() const;

  // The codes of its warnings and errors that nothing else explains, each once.
  std::vector<std::string> causes() const;

  // The first cause with that code.
  const FleetFinding* find_cause(std::string_view code) const;

  // The most drastic among its warnings and errors.
  Action action() const;

  static std::shared_ptr<const Coverage> no_coverage();
};

// Without the coverage, which is for the caller to share.
FleetMachine fleet_machine_of(const std::string& input, const Snapshot& snapshot, bool keeps_details);

// "node17" for "bundles/node17.tar.gz", and "10.0.0.2" for "10.0.0.2.json".
std::string host_named_by_file(std::string_view path);

}  // namespace topotriage
