#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "parsers/facts/facts.h"

namespace topotriage {

// Adds a typed error for what the collector could not save, and for what it saved that has since been lost
// or cut. `line_counts` holds the files that were read, by source.
void check_against_manifests(const std::map<std::string, uint64_t>& line_counts,
                             const std::set<std::string>& unfinished_texts, Facts& facts);

}  // namespace topotriage
