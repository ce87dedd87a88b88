#include "parsers/formats/log/log_prefix.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/formats/log/time_stamp.h"

namespace topotriage {
namespace {

bool is_not_blank(char c) {
  return c != ' ';
}

// "6,3964,206764307,-;" from /dev/kmsg.
bool consume_kmsg_header(std::string_view& text, Moment& when) {
  std::string_view rest = text;
  std::string_view microseconds;
  for (int field = 0; field < 3; ++field) {
    microseconds = consume_while(rest, is_digit);
    if (microseconds.empty() || !consume(rest, ",")) {
      return false;
    }
  }
  const size_t end = rest.substr(0, 32).find(';');
  if (end == std::string_view::npos) {
    return false;
  }
  when.uptime = std::chrono::microseconds(parse_integer<int64_t>(microseconds.substr(0, 17)).value_or(0));
  text = rest.substr(end + 1);
  return true;
}

// "kern  :warn  : " from dmesg -x, "kern: warning: " from Talos, "<4>" from dmesg -r. Returns the facility.
std::string_view consume_level(std::string_view& text) {
  std::string_view rest = text;
  if (consume(rest, "<")) {
    if (consume_while(rest, is_digit).empty() || !consume(rest, ">")) {
      return {};
    }
    text = rest;
    return "kern";
  }
  const std::string_view facility = consume_while(rest, is_lower);
  if (facility != "kern" && facility != "daemon" && facility != "user" && facility != "syslog") {
    return {};
  }
  rest = trim_left(rest);
  if (!consume(rest, ":")) {
    return {};
  }
  rest = trim_left(rest);
  consume_while(rest, is_lower);
  rest = trim_left(rest);
  if (!consume(rest, ":")) {
    return {};
  }
  text = trim_left(rest);
  return facility;
}

// Without a syslog time in front, only these are told apart from a driver's own "name:".
bool is_surely_a_tag(std::string_view word) {
  return word == "kernel:" || (word.ends_with("]:") && word.size() > 4 && is_digit(word[word.size() - 3]));
}

bool may_be_a_tag(std::string_view word) {
  return word.size() > 1 && word.ends_with(':') && !is_digit(word.front()) && !word.starts_with('[');
}

// "host tag[pid]: " or "tag[pid]: ".
bool consume_origin(std::string_view& text, LogLine& line, bool follows_syslog_time) {
  std::string_view rest = text;
  std::string_view host;
  std::string_view tag = consume_while(rest, is_not_blank);
  if (!tag.ends_with(':') && consume(rest, " ")) {
    host = tag;
    tag = consume_while(rest, is_not_blank);
  }
  const bool is_program = !host.empty() || tag.ends_with("...:") || contains(tag, "fabricmanager");
  if (!is_surely_a_tag(tag) && !(follows_syslog_time && is_program && may_be_a_tag(tag))) {
    return false;
  }
  tag.remove_suffix(1);
  line.host = host;
  line.tag = tag.ends_with(']') ? before(tag, "[") : tag;
  text = trim_left(rest);
  return true;
}

bool consume_bracketed_times(std::string_view& text, Moment& when) {
  bool found = false;
  while (consume_bracketed_time(text, when)) {
    consume(text, ":");
    text = trim_left(text);
    found = true;
  }
  return found;
}

// The journal's short-full form: "Mon 2026-08-10 15:45:34 UTC".
bool consume_weekday_and_iso_time(std::string_view& text, Moment& when) {
  if (text.size() < 4 || text[3] != ' ') {
    return false;
  }
  std::string_view rest = text.substr(4);
  if (!consume_iso_time(rest, when)) {
    return false;
  }
  text = rest;
  return true;
}

// "-", or any number of '[name key="value"]', in whose values a bracket is escaped.
void skip_structured_data(std::string_view& text) {
  if (consume(text, "- ")) {
    return;
  }
  while (text.starts_with('[')) {
    size_t end = 1;
    while (end < text.size() && text[end] != ']') {
      end += text[end] == '\\' ? 2 : 1;
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

// "<4>1 2026-03-02T03:12:07Z host tag pid message-id structured-data ". A field that has no value is "-".
bool consume_rfc_5424_header(std::string_view& text, LogLine& line) {
  std::string_view rest = text;
  if (consume(rest, "<") && (consume_while(rest, is_digit).empty() || !consume(rest, ">"))) {
    return false;
  }
  if (!consume(rest, "1 ") || !consume_iso_time(rest, line.when)) {
    return false;
  }
  const auto next_field = [&] {
    consume(rest, " ");
    const std::string_view field = consume_while(rest, is_not_blank);
    return field == "-" ? std::string_view() : field;
  };
  line.host = next_field();
  line.tag = next_field();
  next_field();
  next_field();
  rest = trim_left(rest);
  skip_structured_data(rest);
  rest = trim_left(rest);
  consume(rest, "\xef\xbb\xbf");
  consume_bracketed_times(rest, line.when);
  text = rest;
  return true;
}

}  // namespace

LogLine split_log_prefix(std::string_view line) {
  LogLine parts;
  std::string_view rest = trim(line);
  const size_t whole_size = rest.size();
  if (!rest.empty() && is_digit(rest.front()) && consume_kmsg_header(rest, parts.when)) {
    parts.tag = "kernel";
  } else if (!consume_rfc_5424_header(rest, parts)) {
    if (consume_level(rest) == "kern") {
      parts.tag = "kernel";
    }
    // Only dmesg writes a comma before the fraction, and it names no host.
    const bool is_dmesg_iso = rest.size() > 19 && rest[10] == 'T' && rest[19] == ',';
    const bool has_time = !rest.starts_with('[') &&
                          (consume_iso_time(rest, parts.when) || consume_syslog_time(rest, parts.when) ||
                           consume_weekday_and_iso_time(rest, parts.when));
    rest = trim_left(rest);
    consume_bracketed_times(rest, parts.when);
    if (consume_origin(rest, parts, has_time && !is_dmesg_iso)) {
      consume_bracketed_times(rest, parts.when);
    }
  }
  parts.message = trim_left(rest);
  parts.has_prefix = rest.size() != whole_size;
  return parts;
}

bool starts_with_time_stamp(std::string_view line) {
  if (line.size() < 20) {
    return false;
  }
  const bool is_syslog = line[3] == ' ' && line[6] == ' ' && line[9] == ':' && line[12] == ':';
  const bool is_iso = line[4] == '-' && line[10] == 'T' && line[13] == ':' && line[16] == ':';
  if (is_syslog || is_iso || line.starts_with("kern  :")) {
    return true;
  }
  Moment ignored;
  return line.front() == '[' && consume_bracketed_time(line, ignored);
}

}  // namespace topotriage
