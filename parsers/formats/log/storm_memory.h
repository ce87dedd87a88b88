#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "parsers/formats/text_parser.h"
#include "parsers/rulebook/rule.h"

namespace topotriage {

// The few entries that a storm's lines have been of, and the columns at which their cues stood. A look at
// those columns is far cheaper than the search for all cues.
class StormMemory {
 public:
  void note_taken(const Rule& rule, const Line& line);

  // The entry whose cue stands where it stood before, if a storm rages at this line.
  const Rule* recognize(const Line& line);

 private:
  struct CuePlace {
    const Rule* rule = nullptr;
    std::string_view cue;
    size_t column = 0;
  };

  bool is_raging_at(const Line& line) const;

  std::vector<CuePlace> places_;
  uint64_t lines_ = 0;
  uint64_t last_taken_ = 0;
  uint64_t last_recognized_ = 0;
};

}  // namespace topotriage
