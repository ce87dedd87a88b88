// Call traces. A first line makes an event, and the lines below it add to that event's details.
#include <string>

#include "parsers/formats/log/readers.h"

namespace topotriage {
namespace {

void close_trace(LogState& log) {
  log.blocks.trace.reset();
  log.blocks.has_seen_trace = true;
}

void open_trace_of_last_event(const LogMessage& line, LogState& log) {
  log.blocks.trace = {.event = log.position_of_last_event(), .line = line.line.number, .when = line.when};
  log.blocks.has_seen_trace = true;
}

LogEvent* event_of_open_trace(const LogMessage& line, LogState& log) {
  constexpr double slowest_console = 30;
  const auto& trace = log.blocks.trace;
  if (!trace || line.line.number - trace->line > OpenBlocks::longest_block ||
      seconds_between(trace->when, line.when).value_or(0) > slowest_console) {
    return nullptr;
  }
  return &log.event_at(trace->event);
}

// Null once the frames have begun.
LogEvent* event_of_trace_header(const LogMessage& line, LogState& log) {
  return log.blocks.trace && !log.blocks.trace->has_frames ? event_of_open_trace(line, log) : nullptr;
}

std::string short_detail(std::string_view text) {
  constexpr size_t longest_detail = 200;
  return std::string(text.substr(0, longest_detail));
}

}  // namespace

bool read_trace_start(const RuleMatch& match, LogState& log) {
  close_trace(log);
  if (record_captures(match, log) != nullptr) {
    open_trace_of_last_event(match.message, log);
  }
  return true;
}

// Only a boot's first crash says where the fault is. Several of its first lines fit the same entry.
bool read_crash(const RuleMatch& match, LogState& log) {
  const LogEvent* event = record_captures(match, log);
  if (event != nullptr && log.is_new()) {
    open_trace_of_last_event(match.message, log);
  } else if (event_of_trace_header(match.message, log) != event) {
    close_trace(log);
  }
  return true;
}

bool read_blocked_task(const RuleMatch& match, LogState& log) {
  const LogEvent* open = event_of_trace_header(match.message, log);
  const bool goes_on = open != nullptr && open->kind != match.rule.event;
  return goes_on || read_trace_start(match, log);
}

bool read_event_without_trace(const RuleMatch& match, LogState& log) {
  close_trace(log);
  return read_event(match, log);
}

bool read_first_frame_mark(const RuleMatch& /*match*/, LogState& log) {
  if (auto& trace = log.blocks.trace; trace && trace->has_frames) {
    close_trace(log);
  } else if (trace) {
    trace->has_frames = true;
  }
  return true;
}

bool read_trace_end(const RuleMatch& /*match*/, LogState& log) {
  close_trace(log);
  return true;
}

// The innermost frame comes first, and is the one that is kept.
bool read_trace_detail(const RuleMatch& match, LogState& log) {
  LogEvent* event = event_of_open_trace(match.message, log);
  if (event != nullptr && !event->details.contains(std::string(match.captures.front().name))) {
    for (const Capture& capture : match.captures) {
      event->details.try_emplace(std::string(capture.name), short_detail(capture.value));
    }
  }
  return true;
}

bool read_driver_frame(const RuleMatch& match, LogState& log) {
  LogEvent* event = event_of_open_trace(match.message, log);
  // A paste may start in the middle of a trace. In a whole log, a frame with no first line is of some other
  // dump.
  const bool is_telling =
      !match["at_fault"].empty() || (match["guess"].empty() && log.boots().wants_more_lines());
  if (event == nullptr && !log.blocks.has_seen_trace && is_telling) {
    event = log.record(match.key({}), match.message);
  }
  if (event == nullptr || event->details.contains("driver_module")) {
    return true;
  }
  if (!match["guess"].empty()) {
    event->details.try_emplace("guessed_driver_module", match["module"]);
    return true;
  }
  const Evidence frame = log.evidence(match.message);
  event->details.insert({{"driver_module", std::string(match["module"])},
                         {"driver_function", short_detail(match["function"])},
                         {"driver_frame", frame.text},
                         {"driver_frame_source", frame.source},
                         {"driver_frame_line", std::to_string(match.message.line.number)}});
  return true;
}

bool read_part_of_dump(const RuleMatch& /*match*/, LogState& log) {
  log.boots().see_part_of_dump();
  return true;
}

}  // namespace topotriage
