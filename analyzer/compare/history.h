#pragma once

#include <compare>
#include <string>
#include <vector>

#include "analyzer/compare/fleet_machine.h"

namespace topotriage {

using FleetRun = std::vector<FleetMachine>;

struct HostCause {
  std::string host;
  std::string code;

  auto operator<=>(const HostCause&) const = default;
};

struct MovedPart {
  std::string serial;
  std::string from;
  std::string to;
  std::string subject;                    // where it sits now
  std::vector<std::string> codes_before;  // of the causes that blamed it
  std::vector<std::string> codes_now;

  // A fault that follows a part to another host is the part's own.
  std::vector<std::string> codes_that_followed() const;
};

// Each list is sorted.
struct FleetHistory {
  std::vector<HostCause> fresh;
  std::vector<HostCause> lasting;
  std::vector<HostCause> returned;     // after a run that showed it gone
  std::vector<HostCause> fixed;        // since the last run that could tell
  std::vector<HostCause> unconfirmed;  // not seen now, but the host is silent or its input could not show it
  std::vector<MovedPart> moved;
};

// `earlier` has the oldest run first.
FleetHistory history_of(const std::vector<FleetRun>& earlier, const FleetRun& now);

}  // namespace topotriage
