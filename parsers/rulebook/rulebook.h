#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "parsers/rulebook/literal_set.h"
#include "parsers/rulebook/pattern.h"
#include "parsers/rulebook/rule.h"

namespace topotriage {

class RuleStore;

// Every finding code, log rule and cause that a run knows. Several threads may use one at once.
class Rulebook {
 public:
  // The spans last for ever, or as long as `store`.
  Rulebook(std::span<const Rule> entries, std::span<const CauseRule> causes,
           std::shared_ptr<const RuleStore> store = {});

  std::span<const Rule> entries() const { return entries_; }

  // The first row that fits gives a finding its cause.
  std::span<const CauseRule> causes() const { return causes_; }

  // The entry that defines each code.
  const std::map<std::string_view, const Rule*>& codes() const { return codes_; }
  const Rule* find_code(std::string_view code) const;

  // The first entry that records the event.
  const Rule* find_event(std::string_view event) const;

  const std::vector<std::string_view>& cues() const { return cues_; }

  // Sets `positions` to those of the entries whose cue the line holds, sorted and each once.
  void find_cued(std::string_view line, std::vector<size_t>& positions) const;

  // The same, from positions in cues() that a wider search has found.
  void turn_cues_into_entries(std::vector<size_t>& positions) const;
  bool is_cued(std::string_view line) const { return cue_set().find_any(line).has_value(); }

  // Compiled at first use, since most logs need only a few.
  const Pattern& pattern_of(const Rule& rule) const;

 private:
  struct LazyPattern {
    std::once_flag once;
    std::optional<Pattern> pattern;
  };

  const LiteralSet& cue_set() const;

  std::shared_ptr<const RuleStore> store_;
  std::span<const Rule> entries_;
  std::span<const CauseRule> causes_;
  std::map<std::string_view, const Rule*> codes_;
  std::vector<std::string_view> cues_;
  std::vector<size_t> entry_of_cue_;
  mutable std::once_flag cue_set_once_;
  mutable std::optional<LiteralSet> cue_set_;
  mutable std::vector<LazyPattern> patterns_;
};

// The rules in analyzer/rules, which tools/rulegen turns into tables at build time.
const Rulebook& builtin_rulebook();

}  // namespace topotriage
