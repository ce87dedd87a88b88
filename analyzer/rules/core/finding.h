#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/address.h"
#include "parsers/facts/evidence.h"
#include "parsers/facts/log_event.h"
#include "parsers/facts/terms.h"

namespace topotriage {

// Made by Verdicts::fail(), from its entry in the rulebook. Its names point into that rulebook.
struct Finding {
  Code code;
  Severity severity = Severity::error;
  Blames blames = Blames::unknown;
  Action action = Action::none;  // the first step that the fix names
  std::string reason;            // a stable word, where a code has several causes
  std::string message;           // what is wrong, in a sentence or two; the report names the part beside it
  std::string brief;             // a few words for "led to", such as "Xid 45"; the code if empty
  std::string fix;
  std::vector<std::string> commands;  // ready to paste; pass customers' text through shell_word()
  std::string boot_argument;          // one that the commands set, bare, for another boot loader
  std::vector<Address> devices;       // the part to blame first
  std::string part;                   // the port or service, which no address names
  std::vector<Evidence> evidence;     // the most telling first

  HostName host;  // where the fault is; empty if the input does not say
  Moment first_seen;
  Moment last_seen;

  // For what a log shows. A finding with no events describes the state when the input was taken.
  std::vector<LogEvent> events;
  bool is_from_entry = false;  // a rule file's entry made it, and no check
  bool is_history = false;     // from an earlier boot, and gone now

  // What rows of causes know it by, beside its code.
  Event event;
  std::span<const std::string_view> groups;
  int gravity = 0;

  std::optional<size_t> caused_by;  // a position in the report's list

  bool is_in(Group group) const { return std::ranges::find(groups, group.name) != groups.end(); }
};

}  // namespace topotriage
