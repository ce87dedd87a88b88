#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/compare/fleet_machine.h"
#include "analyzer/compare/snapshot.h"

// Reads back our own JSON, of this release or an earlier one. Each throws Failure if the text is malformed or
// of a newer schema.

namespace topotriage {

// One for each host in the report of `analyze`.
std::vector<Snapshot> snapshots_of_report(std::string_view report);

// The machines in the JSON of `fleet`; nothing if it is another command's.
std::optional<std::vector<FleetMachine>> machines_of_fleet_report(std::string_view report);

}  // namespace topotriage
