// What ticket systems, forums and mail programs put around and into a paste:
//
//   <pre>Link 4: &lt;inactive&gt;<br>Link 5: 26.562 GB/s</pre>
//   {code}Status : Success{code}
//   | Mar  2 03:12:07 | node3 | kernel: NVRM: Xid ... |
#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/bundle/wrappers/wrappers.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/log_prefix.h"

namespace topotriage {
namespace {

enum class MarkEffect { none, space, ends_line, breaks_line };

// Tags are known by name, since logs are full of <inactive>, <stdout> and <TASK>.
std::optional<MarkEffect> effect_of_tag(std::string_view name) {
  static const std::vector<std::string_view> blocks = split_words(
      "!doctype html head title meta body article section p div pre blockquote details summary ul ol li "
      "table thead tbody tr hr h1 h2 h3 h4 h5 h6");
  static const std::vector<std::string_view> inlines =
      split_words("a b i u em strong code tt samp kbd mark span font small sub sup wbr img o:p");
  const std::string lower = to_lower(name);
  if (lower == "br") {
    return MarkEffect::breaks_line;
  }
  if (lower == "td" || lower == "th") {
    return MarkEffect::space;
  }
  if (std::ranges::count(blocks, lower) > 0) {
    return MarkEffect::ends_line;
  }
  return std::ranges::count(inlines, lower) > 0 ? std::optional(MarkEffect::none) : std::nullopt;
}

constexpr size_t longest_mark = 2000;

// Each consume_... drops one mark from the start of `text`, or leaves it as it is.
std::optional<MarkEffect> consume_html_tag(std::string_view& text) {
  std::string_view rest = text.substr(1, longest_mark);
  consume(rest, "/");
  const std::string_view name =
      consume_while(rest, [](char c) { return is_letter(c) || is_digit(c) || c == ':' || c == '!'; });
  const std::string_view attributes = consume_while(rest, [](char c) { return c != '>' && c != '<'; });
  const bool is_tag = rest.starts_with('>') &&
                      (trim(attributes).empty() || trim(attributes) == "/" || name.starts_with('!') ||
                       (attributes.starts_with(' ') && contains(attributes, "=")));
  const std::optional<MarkEffect> effect = is_tag ? effect_of_tag(name) : std::nullopt;
  if (effect) {
    text.remove_prefix(static_cast<size_t>(rest.data() - text.data()) + 1);
  }
  return effect;
}

// Jira's {code:java} and a forum's [/code].
std::optional<MarkEffect> consume_ticket_mark(std::string_view& text) {
  std::string_view rest = text.substr(1, longest_mark);
  consume(rest, "/");
  const std::string name = to_lower(consume_while(rest, is_letter));
  if (name != "code" && name != "noformat" && name != "quote" && name != "panel") {
    return std::nullopt;
  }
  const char closing = text.front() == '{' ? '}' : ']';
  if (consume(rest, closing == '}' ? ":" : "=")) {
    consume_while(rest, [&](char c) { return c != closing; });
  }
  if (!rest.starts_with(closing)) {
    return std::nullopt;
  }
  text.remove_prefix(static_cast<size_t>(rest.data() - text.data()) + 1);
  return MarkEffect::ends_line;
}

// Only those that stand for ASCII: no format depends on another character.
std::optional<char> consume_entity(std::string_view& text) {
  static constexpr auto named = std::to_array<std::pair<std::string_view, char>>({{"&lt;", '<'},
                                                                                  {"&gt;", '>'},
                                                                                  {"&amp;", '&'},
                                                                                  {"&quot;", '"'},
                                                                                  {"&apos;", '\''},
                                                                                  {"&nbsp;", ' '},
                                                                                  {"&ensp;", ' '},
                                                                                  {"&emsp;", '\t'},
                                                                                  {"&Tab;", '\t'},
                                                                                  {"&#160;", ' '},
                                                                                  {"&#xa0;", ' '},
                                                                                  {"&#xA0;", ' '}});
  for (const auto& [entity, character] : named) {
    if (consume(text, entity)) {
      return character;
    }
  }
  std::string_view rest = text;
  if (!consume(rest, "&#")) {
    return std::nullopt;
  }
  const int base = consume(rest, "x") || consume(rest, "X") ? 16 : 10;
  const int code = parse_integer(consume_while(rest, is_hex_digit), base).value_or(0);
  if (!consume(rest, ";") || code > '~' || (code < ' ' && !is_space(static_cast<char>(code)))) {
    return std::nullopt;
  }
  text = rest;
  return code == '\r' ? ' ' : static_cast<char>(code);
}

// nvidia-smi's and hwloc's XML keep their entities for expat.
bool is_xml_element(std::string_view line) {
  line = trim_left(line);
  return line.starts_with('<') && line.ends_with('>') && !is_digit(line[1]) && !contains(line, "</pre>") &&
         !contains(line, "<br") && !consume_html_tag(line);
}

bool may_hold_marks(std::string_view line) {
  const auto holds = [&](char c) { return line.find(c) != std::string_view::npos; };
  return holds('<') || holds('&') || holds('{') || contains(line, "[/") || line.starts_with("[c") ||
         line.starts_with("[C") || line.starts_with("[q");
}

std::optional<MarkEffect> consume_tag_or_mark(std::string_view& line) {
  if (line.front() == '&') {
    return std::nullopt;
  }
  return line.front() == '<' ? consume_html_tag(line) : consume_ticket_mark(line);
}

// A line of nothing but tags leaves no line behind, unless it has a <br>.
bool remove_marks(std::string_view line, std::string& text) {
  if (!may_hold_marks(line) || is_xml_element(line) || (is_json_line(line) && !line.ends_with('>'))) {
    return false;
  }
  bool is_changed = false;
  std::string open_line;
  const auto end_line = [&](bool even_if_blank) {
    if (even_if_blank || !trim(open_line).empty()) {
      text.append(open_line).append("\n");
    }
    open_line.clear();
  };
  while (true) {
    open_line += consume_while(line, [](char c) { return c != '<' && c != '&' && c != '{' && c != '['; });
    if (line.empty()) {
      break;
    }
    const std::optional<char> character = line.front() == '&' ? consume_entity(line) : std::nullopt;
    const std::optional<MarkEffect> effect = character ? std::nullopt : consume_tag_or_mark(line);
    is_changed |= character || effect;
    if (character) {
      open_line += *character;
    } else if (!effect) {
      open_line += line.front();
      line.remove_prefix(1);
    } else if (effect == MarkEffect::space) {
      open_line.append(open_line.empty() || open_line.ends_with(' ') ? "" : " ");
    } else if (effect != MarkEffect::none) {
      end_line(effect == MarkEffect::breaks_line);
    }
  }
  end_line(false);
  return is_changed;
}

bool remove_bullet(std::string_view line, std::string& text) {
  line = trim_left(line);
  const bool is_numbered = !consume_while(line, is_digit).empty();
  const bool has_bullet =
      is_numbered ? consume(line, ". ") || consume(line, ") ")
                  : consume(line, "- ") || consume(line, "* ") || consume(line, "+ ") || consume(line, "• ");
  if (!has_bullet || !starts_with_time_stamp(line.substr(line.starts_with('`') ? 1 : 0))) {
    return false;
  }
  text.append(line).append("\n");
  return true;
}

// The cells from the log's time on. Those before it are the author's own.
bool remove_cell_borders(std::string_view line, std::string& text) {
  line = trim_left(line);
  if (!line.starts_with('|') || !contains(line, ":")) {
    return false;
  }
  std::vector<std::string_view> cells = split(line.substr(1), '|');
  for (std::string_view& cell : cells) {
    cell = trim(cell);
    consume(cell, "`");
    cell.remove_suffix(cell.ends_with('`') ? 1 : 0);
  }
  constexpr size_t most_cells_before = 3;
  for (size_t first = 0; first < std::min(cells.size(), most_cells_before); ++first) {
    text = fmt::format("{}\n", fmt::join(cells.begin() + static_cast<ptrdiff_t>(first), cells.end(), " "));
    if (starts_with_time_stamp(text)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void remove_markup(LineBatch& batch) {
  batch.rewrite([](std::string_view line, std::string& text) {
    const auto is_changed_by = [&](bool (*remove)(std::string_view, std::string&)) {
      text.clear();
      return remove(line, text);
    };
    return is_changed_by(remove_marks) || is_changed_by(remove_bullet) || is_changed_by(remove_cell_borders);
  });
}

}  // namespace topotriage
