#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "parsers/formats/text_parser.h"
#include "parsers/rulebook/rule.h"

namespace topotriage {

// The few entries that a storm's lines have been of. Looking for their cues alone is far cheaper than the
// search for all.
class StormMemory {
 public:
  void note_taken(const Rule& rule, const Line& line);

  // Sets `cued` to the positions of those whose cue the line holds.
  void find_cued(const Line& line, std::vector<size_t>& cued) const;

  bool is_raging_at(const Line& line) const {
    return lines_ >= lines_of_a_storm && line.number <= last_line_ + longest_lull;
  }

 private:
  static constexpr uint64_t lines_of_a_storm = 1000;
  static constexpr uint64_t longest_lull = 16;

  std::vector<const Rule*> entries_;  // in the rulebook's order
  uint64_t lines_ = 0;
  uint64_t last_line_ = 0;
};

}  // namespace topotriage
