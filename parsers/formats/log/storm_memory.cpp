#include "parsers/formats/log/storm_memory.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {

void StormMemory::note_taken(const Rule& rule, const Line& line) {
  ++lines_;
  last_line_ = line.number;
  if (std::ranges::find(entries_, &rule) == entries_.end()) {
    entries_.push_back(&rule);
    std::ranges::sort(entries_, {}, &Rule::position);
  }
}

void StormMemory::find_cued(const Line& line, std::vector<size_t>& cued) const {
  cued.clear();
  for (const Rule* rule : entries_) {
    if (std::ranges::any_of(rule->cues, [&](std::string_view cue) { return contains(line.text, cue); })) {
      cued.push_back(rule->position);
    }
  }
}

}  // namespace topotriage
