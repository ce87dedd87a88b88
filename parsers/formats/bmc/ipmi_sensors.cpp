// The present state of the BMC's sensors, worded as the events of its log are:
//
//   ipmitool sdr elist   name | number | status | entity | reading or states
//   ipmitool sdr         name | reading | status
//   ipmitool sensor      name | value | unit | status | six thresholds
//   ipmi-sensors         id | name | type | state | value | unit | 'states'
//
// A discrete sensor has the status "ok" even when it has failed, so only its states count.
#include <algorithm>
#include <map>
#include <span>

#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/formats/bmc/bmc_records.h"
#include "parsers/formats/format.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view ipmi_sensors_sample = R"(
Inlet Temp       | 04h | ok  |  7.1 | 23 degrees C
FAN3             | 43h | lcr | 29.3 | 300 RPM
PS2 Status       | C9h | ok  | 10.2 | Presence detected, Failure detected
12V              | 12.100     | Volts      | ok    | 10.1 | 10.3 | 10.7 | 12.9 | 13.2 | 13.3
)";

using SensorCells = std::span<const std::string_view>;

// Training logs are full of bars too, but their second cell is no number.
bool may_be_sensor_row(const TextContext& /*context*/, const Line& line) {
  constexpr size_t longest_name = 32;
  const size_t bar = line.text.substr(0, longest_name).find('|');
  if (bar == std::string_view::npos || bar < 2 || line.text[bar - 1] != ' ') {
    return false;
  }
  const std::string_view cell = trim_left(line.text.substr(bar + 1));
  const bool is_sensor_number = cell.size() > 3 && cell.substr(2).starts_with("h ");
  const bool is_freeipmi = line.text.ends_with('\'') && is_digit(line.text.front());
  return is_sensor_number || is_freeipmi || cell.starts_with('-') ||
         (!cell.empty() && is_digit(cell.front()));
}

// Empty for a unit that says nothing of the server's health.
std::string_view sensor_type_of_unit(std::string_view reading) {
  static const std::map<std::string_view, std::string_view> types = {
      {"RPM", "Fan"}, {"degrees C", "Temperature"}, {"Volts", "Voltage"}, {"Amps", "Current"}};
  const auto found =
      std::ranges::find_if(types, [&](const auto& type) { return reading.ends_with(type.first); });
  return found == types.end() ? std::string_view() : found->second;
}

// By the entity numbers of the IPMI specification.
std::string_view sensor_type_of_entity(std::string_view entity) {
  static const std::map<std::string_view, std::string_view> types = {
      {"3", "Processor"},   {"4", "Drive Slot"},  {"8", "Memory"},      {"10", "Power Supply"},
      {"19", "Power Unit"}, {"21", "Power Unit"}, {"26", "Drive Slot"}, {"29", "Fan"},
      {"30", "Fan"},        {"32", "Memory"}};
  const auto found = types.find(before(entity, "."));
  return found == types.end() ? std::string_view() : found->second;
}

// The status is ok, nc, cr or nr. Only elist puts an l or a u before it, for lower and upper.
std::string threshold_crossed(std::string_view status, std::string_view type) {
  const bool is_low = status.size() == 3 ? status.front() == 'l' : type == "Fan";
  if (status.ends_with("cr") || status.ends_with("nr")) {
    const std::string_view level = status.ends_with("cr") ? "Critical" : "Non-recoverable";
    return status.size() == 2 && type == "Voltage" ? fmt::format("{} threshold crossed", level)
                                                   : fmt::format("{} {}", is_low ? "Lower" : "Upper", level);
  }
  return status.ends_with("nc") ? fmt::format("{} Non-critical", is_low ? "Lower" : "Upper")
                                : bmc_reading_is_good;
}

class IpmiSensorsParser : public TextParser {
 public:
  explicit IpmiSensorsParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    static const Pattern status(R"(^(?:ok|ns|na|[lu]?(?:nc|cr|nr))$)");
    static const Pattern number(R"(^[0-9A-F]{2}h$)");
    static const Pattern reading(R"(^(?:-?[\d.]+ [A-Za-z]|0x\w\w$|no reading$|disabled$|Not Readable$))");
    if (!contains(line.text, " | ")) {
      return false;
    }
    const std::vector<std::string_view> cells = bmc_cells(line.text);
    if (cells.size() == 5 && number.matches(cells[1]) && status.matches(cells[2])) {
      read_elist_row(cells, line);
    } else if (cells.size() == 3 && reading.matches(cells[1]) && status.matches(cells[2])) {
      add_threshold(cells[0], cells[1], cells[2], line);
    } else if (cells.size() == 10 && (status.matches(cells[3]) || cells[2] == "discrete")) {
      add_threshold(cells[0], cells[2], cells[3], line);
    } else if (is_freeipmi_row(cells)) {
      read_freeipmi_row(cells, line);
    } else {
      return false;
    }
    return true;
  }

 private:
  static bool is_freeipmi_row(SensorCells cells) {
    return (cells.size() == 6 || cells.size() == 7) && parse_integer(cells[0]) &&
           (cells.back().starts_with('\'') || cells.back() == "N/A");
  }

  void read_elist_row(SensorCells cells, const Line& line) {
    if (cells[4].empty() || is_digit(cells[4].front()) || cells[2] == "ns") {
      add_threshold(cells[0], cells[4], cells[2], line);
    } else {
      add_states(sensor_type_of_entity(cells[3]), cells[0], split(cells[4], ','), line);
    }
  }

  void read_freeipmi_row(SensorCells cells, const Line& line) {
    if (cells.back() == "'OK'") {
      add(cells[2], cells[1], bmc_reading_is_good, line);
    } else if (cells.back() != "N/A") {
      add_states(cells[2], cells[1], split(cells.back(), '\''), line);
    }
  }

  void add_threshold(std::string_view name, std::string_view reading, std::string_view status,
                     const Line& line) {
    if (const std::string_view type = sensor_type_of_unit(reading);
        !type.empty() && status != "ns" && status != "na") {
      add(type, name, threshold_crossed(status, type), line);
    }
  }

  // A supply that is only present is a good one. Beside another state, its presence is no news.
  void add_states(std::string_view type, std::string_view name, std::vector<std::string_view> states,
                  const Line& line) {
    std::erase_if(states, [](std::string_view state) { return trim(state).empty(); });
    for (const std::string_view state : states) {
      if (states.size() == 1 || trim(state) != "Presence detected") {
        add(type, name, trim(state), line);
      }
    }
  }

  void add(std::string_view type, std::string_view name, std::string_view text, const Line& line) {
    add_bmc_record({.sensor = std::string(trim(fmt::format("{} {}", type, name))),
                    .text = std::string(text),
                    .is_reading = true,
                    .evidence = context_.evidence(line)},
                   context_);
  }

  TextContext& context_;
};

}  // namespace

Format ipmi_sensors_format() {
  return {.name = "BMC sensors",
          .sample = ipmi_sensors_sample,
          .by_text = make_text_parser<IpmiSensorsParser>,
          .opening = {.test = may_be_sensor_row}};
}

}  // namespace topotriage
