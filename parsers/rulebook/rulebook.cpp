#include "parsers/rulebook/rulebook.h"

#include <algorithm>
#include <utility>

namespace topotriage {
namespace {

std::vector<std::string_view> cues_of_entries(std::span<const Rule> entries) {
  std::vector<std::string_view> cues;
  cues.reserve(2 * entries.size());
  for (const Rule& rule : entries) {
    cues.insert(cues.end(), rule.cues.begin(), rule.cues.end());
  }
  return cues;
}

}  // namespace

Rulebook::Rulebook(std::span<const Rule> entries, std::span<const CauseRule> causes,
                   std::shared_ptr<const RuleStore> store)
    : store_(std::move(store)),
      entries_(entries),
      causes_(causes),
      cues_(cues_of_entries(entries)),
      patterns_(entries.size()) {
  for (const Rule& rule : entries) {
    entry_of_cue_.insert(entry_of_cue_.end(), rule.cues.size(), rule.position);
    if (!rule.meaning.empty()) {
      codes_.emplace(rule.code, &rule);
    }
  }
}

const Rule* Rulebook::find_code(std::string_view code) const {
  const auto found = codes_.find(code);
  return found == codes_.end() ? nullptr : found->second;
}

const Rule* Rulebook::find_event(std::string_view event) const {
  const auto found = std::ranges::find(entries_, Event(event), &Rule::event);
  return found == entries_.end() ? nullptr : &*found;
}

const LiteralSet& Rulebook::cue_set() const {
  std::call_once(cue_set_once_, [&] { cue_set_.emplace(cues_); });
  return *cue_set_;
}

void Rulebook::find_cued(std::string_view line, std::vector<size_t>& positions) const {
  positions.clear();
  cue_set().find_all(line, positions);
  turn_cues_into_entries(positions);
}

void Rulebook::turn_cues_into_entries(std::vector<size_t>& positions) const {
  for (size_t& position : positions) {
    position = entry_of_cue_[position];
  }
  if (positions.size() > 1) {
    std::ranges::sort(positions);
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  }
}

const Pattern& Rulebook::pattern_of(const Rule& rule) const {
  LazyPattern& lazy = patterns_[rule.position];
  std::call_once(lazy.once, [&] { lazy.pattern.emplace(rule.pattern); });
  return *lazy.pattern;
}

}  // namespace topotriage
