#include "parsers/formats/bmc/bmc_records.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/formats/log/time_stamp.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr int months_in_year = 12;

// "16:50:09 EST"; empty if it is no time.
std::string on_24_hour_clock(std::string_view time) {
  static const Pattern clock(R"(^(\d{1,2})(:\d\d:\d\d)(?: ([AP])M\b)?(.*))");
  const auto found = clock.find(time);
  if (!found) {
    return {};
  }
  int hour = parse_integer((*found)[1]).value_or(0);
  if (const std::string_view half = (*found)[3]; !half.empty()) {
    hour = (hour % 12) + (half == "P" ? 12 : 0);
  }
  return fmt::format("{:02}{}{}", hour, (*found)[2], (*found)[4]);
}

// Any other date is left as it is.
std::string as_iso_date(std::string_view date, bool is_day_first) {
  static const Pattern numbers(R"(^(\d\d?)([/.])(\d\d?)[/.](\d\d|\d{4})$)");
  const auto found = numbers.find(date);
  if (!found) {
    return std::string(date);
  }
  int month = parse_integer((*found)[1]).value_or(0);
  int day = parse_integer((*found)[3]).value_or(0);
  if (is_day_first || month > months_in_year || (*found)[2] == ".") {
    std::swap(month, day);
  }
  int year = parse_integer((*found)[4]).value_or(0);
  if (year < 100) {
    year += year < 70 ? 2000 : 1900;
  }
  return fmt::format("{}-{:02}-{:02}", year, month, day);
}

// A BMC that was never told the time counts from 1970 or from 2000.
bool is_from_unset_clock(const Moment& when) {
  return when.local && *when.local < std::chrono::local_days(std::chrono::year(2003) / 1 / 1);
}

}  // namespace

std::vector<std::string_view> bmc_cells(std::string_view row) {
  std::vector<std::string_view> cells = split(row, '|');
  for (std::string_view& cell : cells) {
    cell = trim(cell);
  }
  return cells;
}

Moment parse_bmc_time(std::string_view date, std::string_view time, bool is_day_first) {
  Moment when;
  const std::vector<std::string_view> parts = split(date, '-');
  if (parts.size() == 3 && !date.empty() && is_letter(date.front())) {
    const std::string text =
        fmt::format("{} {} {} {} ", parts[0], parts[1], parts[2], on_24_hour_clock(time));
    std::string_view rest = text;
    consume_syslog_time(rest, when);
  } else {
    const std::string text = fmt::format("{} {} ", as_iso_date(date, is_day_first), on_24_hour_clock(time));
    std::string_view rest = text;
    consume_iso_time(rest, when);
  }
  return when;
}

bool shows_day_first(std::string_view date) {
  return contains(date, "/") && parse_integer(before(date, "/")) > months_in_year;
}

void add_bmc_record(BmcRecord record, TextContext& context) {
  Facts& facts = context.facts;
  if (is_from_unset_clock(record.when)) {
    record.when = {};
  }
  constexpr size_t longest_text = 300;
  for (std::string* text : {&record.sensor, &record.text, &record.advice}) {
    text->resize(std::min(text->size(), longest_text));
  }
  if (facts.window.is_set() && facts.window.excludes(record.when)) {
    ++facts.window.lines_left_out;
  } else if (facts.has_room_for_record(facts.server.bmc_records.size(), context.source)) {
    facts.server.bmc_records.push_back(std::move(record));
  }
}

}  // namespace topotriage
