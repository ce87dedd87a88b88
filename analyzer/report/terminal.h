#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace topotriage {

struct TerminalStyle {
  bool has_colour = false;
  size_t width = 110;
};

enum class Tone { plain, strong, faint, bad, doubtful, good };

// Builds text for a terminal. All that passes through it is made printable.
class Terminal {
 public:
  explicit Terminal(TerminalStyle style) : style_(style) {}

  // Adds to the current line, padded to `width` columns.
  Terminal& put(std::string_view text, Tone tone = Tone::plain, size_t width = 0);
  Terminal& end_line();

  // Adds words to the current line, wraps them under the column where they began, and ends the line.
  Terminal& wrap(std::string_view text);

  // Rows in aligned columns; the first is the header.
  void table(const std::vector<std::vector<std::string>>& rows, size_t indent);

  size_t columns_left() const { return column_ < style_.width ? style_.width - column_ : 0; }
  const std::string& text() const { return text_; }

 private:
  TerminalStyle style_;
  std::string text_;
  size_t column_ = 0;
};

}  // namespace topotriage
