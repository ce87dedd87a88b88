#pragma once

#include <optional>
#include <string_view>

#include "parsers/formats/format.h"

namespace topotriage {

enum class LineUse {
  none,
  heading,        // a bug report's heading or separator, or a prompt
  taken,          // by a text format
  journal_entry,  // JSON whose message a text format took
};

// Is told which members and lines of an input the formats take, in the order of reading.
class ReadObserver {
 public:
  virtual ~ReadObserver() = default;

  // `content` is missing if only the name was claimed.
  virtual void on_claimed(const Member& member, std::optional<std::string_view> content) = 0;

  // Every line of a text file, still with its marks of pasting. `format` is the taker, or null.
  virtual void on_line(const Line& line, LineUse use, const Format* format) = 0;

  virtual void on_text_end(const Source& source) = 0;
};

}  // namespace topotriage
