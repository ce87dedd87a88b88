#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "parsers/facts/facts.h"

namespace topotriage {

// Adds a typed error for what the collector could not save, and for what it saved that has since been lost
// or cut. `line_counts` holds the files that were read, by source.
void check_against_manifests(const std::map<std::string, uint64_t>& line_counts, Facts& facts);

}  // namespace topotriage
