#include "analyzer/report/terminal.h"

#include <algorithm>

#include "analyzer/report/escape.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string_view colour_code(Tone tone) {
  switch (tone) {
    case Tone::strong:
      return "\x1b[1m";
    case Tone::faint:
      return "\x1b[2m";
    case Tone::bad:
      return "\x1b[1;31m";
    case Tone::doubtful:
      return "\x1b[1;33m";
    case Tone::good:
      return "\x1b[1;32m";
    case Tone::plain:
      break;
  }
  return "";
}

size_t columns_of(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
}

}  // namespace

Terminal& Terminal::put(std::string_view text, Tone tone, size_t width) {
  const std::string shown = printable(text);
  const bool is_coloured = style_.has_colour && tone != Tone::plain && !shown.empty();
  text_ += is_coloured ? std::string(colour_code(tone)) + shown + "\x1b[0m" : shown;
  const size_t columns = columns_of(shown);
  text_.append(width > columns ? width - columns : 0, ' ');
  column_ += std::max(width, columns);
  return *this;
}

Terminal& Terminal::end_line() {
  while (text_.ends_with(' ')) {
    text_.pop_back();
  }
  text_ += '\n';
  column_ = 0;
  return *this;
}

Terminal& Terminal::wrap(std::string_view text) {
  const size_t indent = column_;
  for (const std::string_view word : split_words(text)) {
    if (column_ > indent && columns_of(word) > columns_left()) {
      end_line().put("", Tone::plain, indent);
    }
    put(word).put(" ");
  }
  return end_line();
}

void Terminal::table(const std::vector<std::vector<std::string>>& rows, size_t indent) {
  constexpr size_t gap = 2;
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], columns_of(printable(row[column])) + gap);
    }
  }
  for (const auto& row : rows) {
    put("", Tone::plain, indent);
    for (size_t column = 0; column < row.size(); ++column) {
      put(row[column], &row == &rows.front() ? Tone::faint : Tone::plain, widths[column]);
    }
    end_line();
  }
}

}  // namespace topotriage
