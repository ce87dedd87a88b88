#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/formats/log/readers.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// A copy of a line, and the entries that fit it. It is recorded only when the next line shows that it is
// whole.
class MatchedLine {
 public:
  struct Match {
    const Rule* rule = nullptr;
    std::vector<Capture> captures;
    size_t start = 0;  // in the line; both are 0 for an entry with no pattern
    size_t end = 0;
  };

  MatchedLine() = default;
  MatchedLine(const MatchedLine&) = delete;  // it points into itself
  MatchedLine& operator=(const MatchedLine&) = delete;

  // Tries the entries at `cued` in the rulebook.
  void match(const Line& line, const std::vector<size_t>& cued, const Rulebook& rulebook,
             bool with_fallbacks);
  void clear() { matches_.clear(); }

  // Runs the readers: those of all that no other overrides, else the gravest fallback that takes the line.
  void record(LogState& log);

  LogMessage& message() { return message_; }
  const LogMessage& message() const { return message_; }
  const std::vector<Match>& matches() const { return matches_; }
  const Match* find(const Rule& rule) const;

  // The first entry whose pattern fits, and that has a use for the line; null if there is none.
  const Rule* first_pattern() const;

 private:
  void try_pattern(const Rule& rule, const Rulebook& rulebook);
  bool is_overridden(const Rule& rule) const;
  bool run_reader(const Match& match, LogState& log) const;

  std::string text_;
  LogMessage message_;
  std::vector<Match> matches_;
  std::vector<Capture> captures_;
};

}  // namespace topotriage
