#include "analyzer/report/escape.h"

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

bool is_invisible(char32_t point) {
  const bool is_control = point < 0x20 || (point >= 0x7f && point < 0xa0);
  const bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
  const bool sets_direction = point == 0x061c || point == 0x200e || point == 0x200f;
  const bool has_no_width = point == 0x200b || point == 0xfeff || (point >= 0xe0000 && point <= 0xe007f);
  return is_control || reorders || sets_direction || has_no_width || point == 0xfffe || point == 0xffff;
}

}  // namespace

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    auto end = text.begin();
    const utf::code_point point = utf::utf_traits<char>::decode(end, text.end());
    const bool is_valid = point != utf::illegal && point != utf::incomplete;
    const size_t size = is_valid ? static_cast<size_t>(end - text.begin()) : 1;
    if (point == '\t') {
      shown += ' ';
    } else if (!is_valid || (size == 1 && is_invisible(point))) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else if (is_invisible(point)) {
      shown += fmt::format("\\u{:04x}", point);
    } else {
      shown += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return shown;
}

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (contains("&<>\"'", {&c, 1})) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (contains("\\`*_[]<>|~&#!$", {&c, 1})) {
      escaped += '\\';
    }
    // A word joiner keeps trackers from turning names into mentions and addresses into links.
    if ((c == '/' && escaped.ends_with(':')) || (c == '.' && escaped.ends_with("www")) ||
        escaped.ends_with('@')) {
      escaped += "&#8288;";
    }
    escaped += c;
  }
  return escaped;
}

std::string csv_cell(std::string_view text) {
  const std::string shown = printable(text);
  const std::string_view first = trim_left(shown).substr(0, 1);
  std::string cell = !first.empty() && contains("=+-@", first) ? "\"'" : "\"";
  for (const char c : shown) {
    cell.append(c == '"' ? 2 : 1, c);
  }
  return cell + '"';
}

}  // namespace topotriage
