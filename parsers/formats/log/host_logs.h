#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "parsers/formats/log/log_state.h"

namespace topotriage {

// Gives each host in one file a log of its own, so that a central syslog reads like its hosts' separate logs.
class HostLogs {
 public:
  HostLogs(TextContext& context, const Rulebook& rulebook) : context_(context), rulebook_(rulebook) {}

  // The log that the line belongs in. It clears a host that is only a guess, and is not one of this file's.
  LogState& log_of(LogMessage& message);

  // A quick test for a time-stamped line that nothing else wants: a host may log nothing of note.
  bool may_name_another_host(std::string_view line);

  void see_reboot_mark(const Line& line);

  // Moves all into the facts.
  void finish();

 private:
  struct HostLog {
    HostLog(TextContext& context, const Rulebook& rulebook) : state(context, rulebook) {}

    HostName name;  // empty until a line names it
    LogState state;
  };

  HostLog& log_of_named(std::string_view name);
  HostLog& log_of_nameless(const LogMessage& message);
  HostLog& add_log();
  void remember_place_of_name(const LogMessage& message);

  TextContext& context_;
  const Rulebook& rulebook_;
  std::deque<HostLog> logs_;
  std::map<std::string, HostLog*, std::less<>> by_name_;  // a host that was renamed has two
  size_t named_logs_ = 0;
  HostLog* last_ = nullptr;
  HostLog* nameless_ = nullptr;
  uint64_t last_line_ = 0;

  std::string last_name_;  // as the last line spelled it, with the space after it
  size_t last_name_column_ = 0;
  int nameless_lines_ = 0;
};

}  // namespace topotriage
