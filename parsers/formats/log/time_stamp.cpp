#include "parsers/formats/log/time_stamp.h"

#include <array>
#include <utility>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

using std::chrono::microseconds;

// Up to `most` digits, as a number.
std::optional<int64_t> consume_digits(std::string_view& text, size_t most) {
  int64_t value = 0;
  size_t size = 0;
  for (; size < text.size() && size < most && is_digit(text[size]); ++size) {
    value = value * 10 + (text[size] - '0');
  }
  text.remove_prefix(size);
  return size > 0 ? std::optional(value) : std::nullopt;
}

// The digits after a decimal mark, or 0 if none follows.
microseconds consume_fraction(std::string_view& text) {
  if (text.size() < 2 || (text[0] != '.' && text[0] != ',') || !is_digit(text[1])) {
    return {};
  }
  static constexpr std::array<int, 7> scale = {1'000'000, 100'000, 10'000, 1000, 100, 10, 1};
  text.remove_prefix(1);
  const size_t size_before = text.size();
  const int64_t digits = consume_digits(text, scale.size() - 1).value_or(0);
  const microseconds fraction(digits * scale[size_before - text.size()]);
  consume_while(text, is_digit);
  return fraction;
}

// "18:37:03.25" as the time since midnight.
std::optional<microseconds> consume_time_of_day(std::string_view& text) {
  if (text.size() < 8 || text[2] != ':' || text[5] != ':') {
    return std::nullopt;
  }
  int seconds = 0;
  for (const size_t field : {0, 3, 6}) {
    if (!is_digit(text[field]) || !is_digit(text[field + 1])) {
      return std::nullopt;
    }
    seconds = seconds * 60 + (text[field] - '0') * 10 + (text[field + 1] - '0');
  }
  text.remove_prefix(8);
  return std::chrono::seconds(seconds) + consume_fraction(text);
}

// A line may have two stamps: the logger's and the program's own. The one that says more is kept.
void set_date(Moment& when, std::optional<int> year, int64_t month, int64_t day, microseconds time_of_day,
              std::optional<std::chrono::minutes> offset) {
  const std::chrono::year_month_day date =
      (year ? std::chrono::year(*year) : stand_in_year) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok() || (when.offset && !offset) || (when.has_year && !year)) {
    return;
  }
  when.local = std::chrono::local_days(date) + time_of_day;
  when.offset = offset;
  when.has_year = year.has_value();
}

// From 1; nothing for a language that is not listed.
std::optional<int64_t> month_named(std::string_view word) {
  constexpr std::string_view english = "JanFebMarAprMayJunJulAugSepOctNovDec";
  for (size_t month = 0; word.size() == 3 && month < 12; ++month) {
    if (english[month * 3] == word[0] && english[month * 3 + 1] == word[1] &&
        english[month * 3 + 2] == word[2]) {
      return month + 1;
    }
  }
  if (const auto number = consume_digits(word, 2)) {  // Chinese, Japanese and Korean
    return *number >= 1 && *number <= 12 ? number : std::nullopt;
  }
  static constexpr std::array<std::string_view, 12> beginnings = {"jan jän ene gen sty led янв",
                                                                  "feb fév fev lut úno фев",
                                                                  "mar mär mrt bře мар",
                                                                  "apr avr abr kwi dub апр",
                                                                  "may mai mag maj mei kvě ма",
                                                                  "jun juin giu cze čen июн",
                                                                  "jul juil lug lip čec июл",
                                                                  "aug aoû ago sie srp авг",
                                                                  "sep set wrz zář сен",
                                                                  "oct okt ott out paź říj окт",
                                                                  "nov lis ноя",
                                                                  "dec dez déc dic gru pro дек"};
  const std::string lower = to_lower(word);
  for (size_t month = 0; month < beginnings.size(); ++month) {
    for (const std::string_view beginning : split_words(beginnings[month])) {
      if (lower.starts_with(beginning)) {
        return month + 1;
      }
    }
  }
  return std::nullopt;
}

std::optional<int> consume_year(std::string_view& text) {
  const bool is_year = text.size() >= 5 && text[0] == ' ' && text[1] == '2' && text[2] == '0' &&
                       is_digit(text[3]) && is_digit(text[4]) && (text.size() == 5 || text[5] == ' ');
  if (!is_year) {
    return std::nullopt;
  }
  text.remove_prefix(1);
  return static_cast<int>(consume_digits(text, 4).value_or(0));
}

// Names that mean several zones, such as CST and IST, are left out.
std::optional<std::chrono::minutes> offset_of_zone(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, int>, 16> hours_east = {{{"UTC", 0},
                                                                                   {"GMT", 0},
                                                                                   {"CET", 1},
                                                                                   {"CEST", 2},
                                                                                   {"EET", 2},
                                                                                   {"EEST", 3},
                                                                                   {"HKT", 8},
                                                                                   {"JST", 9},
                                                                                   {"KST", 9},
                                                                                   {"AEST", 10},
                                                                                   {"AEDT", 11},
                                                                                   {"EDT", -4},
                                                                                   {"EST", -5},
                                                                                   {"MDT", -6},
                                                                                   {"PDT", -7},
                                                                                   {"PST", -8}}};
  for (const auto& [known, hours] : hours_east) {
    if (known == name) {
      return std::chrono::hours(hours);
    }
  }
  return std::nullopt;
}

// "Z", "+02:00", "-0700", " +0200", " CEST".
std::optional<std::chrono::minutes> consume_zone(std::string_view& text) {
  if (consume(text, "Z")) {
    return std::chrono::minutes::zero();
  }
  std::string_view rest = text;
  consume(rest, " ");
  const bool is_west = consume(rest, "-");
  if ((is_west || consume(rest, "+")) && rest.size() >= 2 && is_digit(rest[0]) && is_digit(rest[1])) {
    std::chrono::minutes offset = std::chrono::hours(consume_digits(rest, 2).value_or(0));
    if (rest.size() > 2 && rest[0] == ':' && is_digit(rest[1])) {
      rest.remove_prefix(1);
    }
    offset += std::chrono::minutes(consume_digits(rest, 2).value_or(0));
    text = rest;
    return is_west ? -offset : offset;
  }
  const std::string_view name = text.starts_with(' ') ? before(text.substr(1, 6), " ") : std::string_view();
  const bool is_zone = name.size() >= 3 && name.size() <= 4 && is_upper(name[0]) && name.ends_with('T');
  if (!is_zone && name != "UTC") {
    return std::nullopt;
  }
  text.remove_prefix(name.size() + 1);
  return offset_of_zone(name);
}

bool read_uptime(std::string_view inside, Moment& when) {
  const auto seconds = consume_digits(inside, 11);
  if (!seconds || !inside.starts_with('.')) {
    return false;
  }
  const microseconds fraction = consume_fraction(inside);
  if (!inside.empty() && !inside.starts_with(" <")) {
    return false;
  }
  when.uptime = std::chrono::seconds(*seconds) + fraction;
  return true;
}

// A delta, a caller tag, or the minutes of `dmesg -H`: stamps that give no usable time.
bool is_timeless_stamp(std::string_view inside) {
  if (consume(inside, "+") || consume(inside, "<")) {
    return parse_leading_number(trim_left(inside)).has_value();
  }
  if (inside.starts_with('T') || inside.starts_with('C')) {
    if (parse_integer(inside.substr(1))) {
      return true;
    }
  }
  const size_t size = inside.size();
  return size >= 10 && inside[size - 3] == ':' && inside[size - 6] == ' ' && is_digit(inside.back());
}

}  // namespace

bool consume_iso_time(std::string_view& text, Moment& when) {
  if (text.size() < 19 || (text[4] != '-' && text[4] != '/') || text[7] != text[4]) {
    return false;
  }
  const auto year = parse_integer(text.substr(0, 4));
  const auto month = parse_integer(text.substr(5, 2));
  const auto day = parse_integer(text.substr(8, 2));
  std::string_view rest = text.substr(11);
  const auto time_of_day = consume_time_of_day(rest);
  if (!year || !month || *month < 1 || *month > 12 || !day || !time_of_day) {
    return false;
  }
  set_date(when, year, *month, *day, *time_of_day, consume_zone(rest));
  text = rest;
  return true;
}

bool consume_syslog_time(std::string_view& text, Moment& when) {
  constexpr size_t longest_month = 20;
  std::string_view rest = text;
  const std::string_view month_name = consume_while(rest, [](char c) { return c != ' '; });
  rest = trim_left(rest);
  const auto day = consume_digits(rest, 2);
  std::optional<int> year = consume_year(rest);
  if (month_name.empty() || month_name.size() > longest_month || !day || !consume(rest, " ")) {
    return false;
  }
  const auto time_of_day = consume_time_of_day(rest);
  if (!time_of_day) {
    return false;
  }
  std::optional<std::chrono::minutes> offset;
  if (!year) {
    // `date` puts the zone before the year.
    std::string_view after_zone = rest;
    offset = rest.size() > 1 && is_upper(rest[1]) ? consume_zone(after_zone) : std::nullopt;
    year = consume_year(after_zone);
    rest = year ? after_zone : rest;
  }
  if (const auto month = month_named(month_name)) {
    set_date(when, year, *month, *day, *time_of_day, year ? offset : std::nullopt);
  }
  text = rest;
  return true;
}

bool consume_bracketed_time(std::string_view& text, Moment& when) {
  constexpr size_t longest_stamp = 56;
  const size_t end = text.starts_with('[') ? text.substr(0, longest_stamp).find(']') : std::string_view::npos;
  if (end == std::string_view::npos) {
    return false;
  }
  std::string_view inside = trim_left(text.substr(1, end - 1));
  bool is_stamp = read_uptime(inside, when) || consume_iso_time(inside, when) ||
                  consume_syslog_time(inside, when) || is_timeless_stamp(inside);
  if (!is_stamp) {
    std::string_view after_weekday = trim_left(after(inside, " "));
    is_stamp = consume_syslog_time(after_weekday, when);
  }
  if (is_stamp) {
    text.remove_prefix(end + 1);
  }
  return is_stamp;
}

}  // namespace topotriage
