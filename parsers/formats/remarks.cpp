#include "parsers/formats/remarks.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

bool is_emphasis(char c) {
  return c == '*' || c == '_' || c == '`' || c == '"' || c == '\'' || c == '~' || is_space(c);
}

// Drops "<b>", "<span style=...>" or "{color:red}" if a value follows it.
bool consume_opening_tag(std::string_view& text) {
  if (!text.starts_with('<') && !text.starts_with('{')) {
    return false;
  }
  const std::string_view rest = after(text, text.starts_with('<') ? ">" : "}");
  const bool opens_value = !rest.empty() && (is_letter(rest.front()) || is_digit(rest.front()) ||
                                             text.starts_with('{') || contains(rest, "</"));
  if (!opens_value || text.starts_with("<inactive>") || text.starts_with("<sleep>")) {
    return false;
  }
  text = rest;
  return true;
}

}  // namespace

std::string_view without_remarks(std::string_view value) {
  do {
    consume_while(value, is_emphasis);
  } while (consume_opening_tag(value));
  if (!consume(value, "<")) {
    consume(value, "&lt;");
  }
  size_t end = value.find_first_of("<>{*`\"#\t");
  for (const std::string_view mark : {"  ", " //", " !!", " (", "[/", "&gt;", "&lt;", "←", "⬅", "◀", "👈"}) {
    end = std::min(end, value.find(mark));
  }
  // "No -> Yes" is no remark: it is left whole, for the reader not to understand it.
  const std::string_view remark = trim_left(value.substr(std::min(end, value.size())));
  if (contains(value, "-> ") || contains(value, "=> ") || contains(value, "→")) {
    if (!remark.starts_with('<') && !remark.starts_with('#')) {
      return value;
    }
  }
  value = value.substr(0, end);
  while (!value.empty() && is_emphasis(value.back())) {
    value.remove_suffix(1);
  }
  return value;
}

}  // namespace topotriage
