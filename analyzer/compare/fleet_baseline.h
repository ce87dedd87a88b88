#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/compare/snapshot.h"

namespace topotriage {

struct FleetBaseline {
  std::string name;
  Snapshot snapshot;
};

// A setting that is not the baseline's, fault or not.
struct Departure {
  std::optional<Address> device;  // none for the host
  std::string name;
  std::string field;
  std::string value;
  std::string expected;

  auto operator<=>(const Departure&) const = default;
};

// Adds a finding for what the machine lacks or does worse than the baseline, unless it has one for that.
// A machine of another product has that as its one departure, and is not judged.
std::vector<Departure> hold_to_baseline(Snapshot& snapshot, const FleetBaseline& baseline,
                                        const Policy& policy);

}  // namespace topotriage
