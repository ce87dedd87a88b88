// Lines that look serious, and that no entry knows.
#include "parsers/formats/log/line_shape.h"
#include "parsers/formats/log/readers.h"

namespace topotriage {

bool read_unexplained(const RuleMatch& match, LogState& log) {
  constexpr size_t most_shapes = 200;
  LogEvent* event = log.record(
      match.key({.variant = log.lasting(shape_of_line(match.message.text), most_shapes)}), match.message);
  if (log.is_new()) {
    event->details.emplace("text", TextContext::excerpt({match.message.text}));
  }
  return true;
}

// For a line that needs no note, and only has to be kept out of the net.
bool read_nothing(const RuleMatch& /*match*/, LogState& /*log*/) {
  return true;
}

}  // namespace topotriage
