#include "parsers/formats/log/storm_memory.h"

namespace topotriage {

bool StormMemory::is_raging_at(const Line& line) const {
  constexpr uint64_t lines_of_a_storm = 1000;
  constexpr uint64_t longest_lull = 16;
  return lines_ >= lines_of_a_storm && line.number <= last_taken_ + longest_lull;
}

void StormMemory::note_taken(const Rule& rule, const Line& line) {
  constexpr size_t most_places = 32;
  const bool is_worth_learning = is_raging_at(line) && line.number != last_recognized_;
  ++lines_;
  last_taken_ = line.number;
  if (!is_worth_learning) {
    return;
  }
  if (places_.size() >= most_places) {
    places_.clear();
  }
  for (const std::string_view cue : rule.cues) {
    if (const size_t column = line.text.find(cue); column != std::string_view::npos) {
      places_.push_back({&rule, cue, column});
    }
  }
}

const Rule* StormMemory::recognize(const Line& line) {
  if (!is_raging_at(line)) {
    return nullptr;
  }
  for (const auto& [rule, cue, column] : places_) {
    // The first byte spares most calls of memcmp.
    if (column < line.text.size() && line.text[column] == cue.front() &&
        line.text.substr(column).starts_with(cue)) {
      last_recognized_ = line.number;
      return rule;
    }
  }
  return nullptr;
}

}  // namespace topotriage
