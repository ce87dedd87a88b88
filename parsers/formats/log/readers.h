#pragma once

#include <span>
#include <string_view>

#include "parsers/formats/log/log_state.h"
#include "parsers/rulebook/rule.h"

namespace topotriage {

struct RuleMatch {
  const Rule& rule;
  const LogMessage& message;
  std::span<const Capture> captures;

  // Empty if the group took no part in the match.
  std::string_view operator[](std::string_view name) const {
    const auto found = std::ranges::find(captures, name, &Capture::name);
    return found == captures.end() ? std::string_view() : found->value;
  }

  // `partial`, as an event of this entry.
  EventKey key(EventKey partial) const {
    partial.rule = &rule;
    partial.kind = rule.event;
    return partial;
  }
};

// Does what an entry's `reader` names with a line that fits it, and says whether the line was its own. It is
// declared nowhere else. An entry with a reader and no pattern is for storms: its reader takes the line apart
// by itself, and no other built-in pattern is tried on a line that it takes.
using Reader = bool (*)(const RuleMatch& match, LogState& log);

// Made by tools/rulegen.
Reader reader_of(const Rule& rule);

// The reader of an entry that names none.
bool read_event(const RuleMatch& match, LogState& log);

// The entry's event with its captures, on `device` if they name none. Null past the limit on events.
LogEvent* record_captures(const RuleMatch& match, LogState& log,
                          std::optional<Address> device = std::nullopt);

}  // namespace topotriage
