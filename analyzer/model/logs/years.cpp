#include "analyzer/model/logs/years.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>

namespace topotriage {
namespace {

struct DatedLine {
  Moment* when = nullptr;
  const Evidence* place = nullptr;
};

std::vector<DatedLine> dated_lines_of(LogFacts& logs) {
  std::vector<DatedLine> lines;
  const auto add = [&](Moment& when, const Evidence& place) {
    if (when.local) {
      lines.push_back({&when, &place});
    }
  };
  for (LogEvent& event : logs.events) {
    add(event.first.when, event.first.evidence);
    add(event.last.when, event.last.evidence);
  }
  for (LogStretch& stretch : logs.stretches) {
    add(stretch.first.when, stretch.first.evidence);
    add(stretch.last, stretch.first.evidence);
    if (stretch.driver_load) {
      add(stretch.driver_load->when, stretch.driver_load->evidence);
    }
  }
  return lines;
}

// The middle of the year that ends with the capture; a little later, since zones differ.
Moment middle_of_year_before(Moment capture) {
  constexpr std::chrono::days almost_half_a_year{180};
  *capture.local -= almost_half_a_year;
  return capture;
}

void keep_later_date(std::optional<Moment>& latest, const Moment& when) {
  if (when.has_year && (!latest || when.local > latest->local)) {
    latest = when;
  }
}

}  // namespace

void fill_in_years(LogFacts& logs, const std::vector<Seen<Moment>>& capture_times) {
  const std::vector<DatedLine> lines = dated_lines_of(logs);
  std::optional<Moment> capture;
  for (const Seen<Moment>& time : capture_times) {
    keep_later_date(capture, time.value);
  }
  std::optional<Moment> latest;
  std::map<std::string, std::optional<Moment>> latest_by_source;
  for (const DatedLine& line : lines) {
    keep_later_date(latest, *line.when);
    keep_later_date(latest_by_source[line.place->source], *line.when);
  }
  // A log that was sent later than the capture may run on past it.
  const auto is_near = [](const Moment& when, const std::optional<Moment>& dated) {
    return dated && std::abs(wall_seconds_between(when, *dated).value_or(0)) <= in_seconds(reach_of_a_year);
  };
  for (const DatedLine& line : lines) {
    Moment& when = *line.when;
    if (is_near(when, latest)) {
      when = in_year_near(when, *latest);
    } else if (capture) {
      when = in_year_near(when, is_near(when, capture) ? *capture : middle_of_year_before(*capture));
    } else if (const std::optional<Moment>& in_file = latest_by_source[line.place->source]) {
      when = in_year_near(when, *in_file);
    }
  }
}

}  // namespace topotriage
