// The BMC's system event log, as `ipmitool sel list` or `elist` and FreeIPMI's `ipmi-sel` print it:
//
//   ID | date | time | type and sensor | event | direction | reading
//   ID | date | time | sensor | type | state | direction | event
//
// ipmitool's event may be empty or hold a "|". FreeIPMI prints state and direction only when asked.
#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "parsers/formats/bmc/bmc_records.h"
#include "parsers/formats/format.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view ipmi_events_sample = R"(
  1c | 03/02/2026 | 03:11:58 | Power Supply PS2 Status | Power Supply AC lost | Asserted
  1d | 03/02/2026 | 03:12:04 AM UTC | Fan FAN3 | Lower Critical going low  | Deasserted | Reading 900 > Threshold 500 RPM
31 | Mar-02-2026 | 03:14:00 | DIMM_B2 | Memory | Critical | Uncorrectable memory error
)";

using SelCells = std::span<const std::string_view>;

bool may_be_sel_row(const TextContext& /*context*/, const Line& line) {
  std::string_view text = line.text;
  return !consume_while(text, is_hex_digit).empty() && trim_left(text).starts_with('|');
}

bool is_sel_time(std::string_view date, std::string_view time) {
  static const Pattern stamp(
      R"(^(?:(?:\d{1,4}[/.-]\d\d?[/.-]\d{2,4}|[A-Z][a-z]{2}-\d\d-\d{4}) \d\d?:\d\d:\d\d|(?:Pre-Init|PostInit|S-ON|N/A)\b))");
  return stamp.matches(fmt::format("{} {}", date, time));
}

BmcRecord read_ipmitool_event(SelCells cells) {
  const auto direction = std::ranges::find_if(
      cells.subspan(1), [](std::string_view cell) { return cell == "Asserted" || cell == "Deasserted"; });
  return {.sensor = std::string(cells.front()),
          .text = fmt::format("{}", fmt::join(cells.begin() + 1, direction, " | ")),
          .is_asserted = direction == cells.end() || *direction == "Asserted"};
}

BmcRecord read_freeipmi_event(SelCells cells) {
  const auto has_cell = [&](std::string_view text) { return std::ranges::count(cells, text) > 0; };
  return {.sensor = fmt::format("{} {}", cells[1], cells[0]),
          .text = std::string(cells.back()),
          .is_asserted = !has_cell("Deassertion Event"),
          .is_critical = has_cell("Critical")};
}

class IpmiEventsParser : public TextParser {
 public:
  explicit IpmiEventsParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const std::string_view text = trim(line.text);
    if (text == bmc_log_is_empty) {
      add_row({}, {}, {.text = bmc_log_is_empty}, line);
      return true;
    }
    if (text.starts_with("Could not open device at /dev/ipmi")) {
      return true;  // no BMC, as in any guest
    }
    return may_be_sel_row(context_, {text}) && read_row(bmc_cells(text), line);
  }

  // One row with a day past 12 tells how to read the dates of all.
  void finish() override {
    const bool is_day_first = std::ranges::any_of(rows_, shows_day_first, &Row::date);
    for (Row& row : rows_) {
      row.record.when = parse_bmc_time(row.date, row.time, is_day_first);
      add_bmc_record(std::move(row.record), context_);
    }
  }

 private:
  struct Row {
    std::string date;
    std::string time;
    BmcRecord record;
  };

  bool read_row(SelCells cells, const Line& line) {
    // Before version 1.8.12 an unset clock took one cell.
    const size_t first = cells[1] == "Pre-Init Time-stamp" ? 2 : 3;
    if (cells.size() <= first || !is_sel_time(cells[1], cells[2])) {
      return false;
    }
    const SelCells rest = cells.subspan(first);
    const bool is_freeipmi = is_letter(cells[1].front()) && !cells[1].starts_with("Pre-Init") &&
                             cells[1] != "S-ON" && rest.size() >= 3;
    add_row(cells[1], cells[2], is_freeipmi ? read_freeipmi_event(rest) : read_ipmitool_event(rest), line);
    return true;
  }

  void add_row(std::string_view date, std::string_view time, BmcRecord record, const Line& line) {
    record.evidence = context_.evidence(line);
    if (context_.facts.has_room_for_record(rows_.size(), context_.source)) {
      rows_.push_back({std::string(date), std::string(time), std::move(record)});
    }
  }

  TextContext& context_;
  std::vector<Row> rows_;
};

}  // namespace

Format ipmi_events_format() {
  return {.name = "BMC event log",
          .sample = ipmi_events_sample,
          .by_text = make_text_parser<IpmiEventsParser>,
          .opening = {.starts = {bmc_log_is_empty, "Could not open device at /dev/ipmi"},
                      .test = may_be_sel_row}};
}

}  // namespace topotriage
