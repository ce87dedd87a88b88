#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "parsers/facts/terms.h"

// The entries of rule files, with what they inherit filled in. docs/rules.md describes each key.
namespace topotriage {

using Words = std::span<const std::string_view>;

struct Capture {
  std::string_view name;
  std::string_view value;
};

struct Example {
  std::string_view text;  // one line or several
  std::span<const Capture> captures;
  int line = 0;  // in the rule file
};

// Longer than any log.
inline constexpr double any_time = 1e12;

// What follows from what. Each name is a code, an event, or a group after "@".
struct CauseRule {
  Words causes;
  Words effects;
  Reach reach = Reach::host;

  // The seconds before the cause's first line, and after its last, in which the effect may start. An effect
  // is often logged a moment early: a driver cleans up first and explains afterwards.
  double before = 5;
  double within = any_time;

  Severity least_severity = Severity::info;  // of the cause
};

struct Rule {
  size_t position = 0;  // in the rulebook
  size_t wording = 0;   // the position of the entry that words its finding; lines of one wording add up
  std::string_view file;
  int line = 0;

  Code code;
  Event event;
  Words groups;

  // Of a code
  std::string_view area;
  std::string_view meaning;  // only in the entry that defines it
  int gravity = 0;
  Watched watches = Watched::nothing;
  Words checks;

  // Of a finding
  Severity severity = Severity::error;
  Blames blames = Blames::unknown;
  Action action = Action::none;
  std::string_view reason;
  std::string_view message;
  std::string_view brief;
  std::string_view fix;
  Words commands;
  uint64_t at_least = 1;
  bool together = false;
  Words cleared_by;
  std::string_view harmless;

  // Of a log line
  LogKind log = LogKind::any;
  Words cues;
  std::string_view pattern;
  std::string_view reader;
  Words distinct;
  bool anywhere = false;
  bool fallback = false;
  Words overrides;
  std::span<const Example> matches;
  std::span<const Example> near_misses;

  bool is_site = false;  // from --rules

  bool is_in(Group group) const { return std::ranges::find(groups, group.name) != groups.end(); }
};

}  // namespace topotriage
