#pragma once

#include <string_view>

#include "analyzer/compare/snapshot.h"

namespace topotriage {

// The snapshot in a JSON report. Throws Failure if the report is malformed or of a newer schema.
Snapshot snapshot_of_report(std::string_view report);

}  // namespace topotriage
