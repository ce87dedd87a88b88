#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/address.h"
#include "parsers/facts/log_event.h"

namespace topotriage {

enum class Severity { info, warning, error };

std::string_view to_string(Severity severity);
std::optional<Severity> parse_severity(std::string_view name);

struct Finding {
  std::string code;                  // set by Verdicts
  std::optional<Severity> severity;  // the rule's, unless the check gives another; always set in a report
  std::string message;  // what is wrong, in a sentence or two; the report names the part beside it
  std::string brief;    // a few words for "led to", such as "Xid 45"; the code if empty
  std::string fix;      // the rule's, unless the check knows better
  std::vector<std::string> commands;  // ready to paste; pass customers' text through shell_word()
  std::vector<Address> devices;       // the part to blame first
  std::vector<Evidence> evidence;     // the most telling first

  // For what a log shows. A finding with no events describes the state when the input was taken.
  std::vector<LogEvent> events;
  bool is_history = false;  // from an earlier boot, and gone now

  std::optional<size_t> caused_by;  // a position in the report's list
};

}  // namespace topotriage
