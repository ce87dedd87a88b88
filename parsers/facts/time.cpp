#include "parsers/facts/time.h"

#include <cmath>

#include <fmt/format.h>

namespace topotriage {
namespace {

std::chrono::year_month_day date_of(LocalTime time) {
  return std::chrono::year_month_day(std::chrono::floor<std::chrono::days>(time));
}

// 29 February of a common year becomes 1 March.
LocalTime moved_to_year(LocalTime time, std::chrono::year year) {
  const std::chrono::year_month_day date = date_of(time);
  return std::chrono::local_days(year / date.month() / date.day()) + (time - std::chrono::local_days(date));
}

LocalTime nearest_anniversary(LocalTime time, LocalTime reference) {
  constexpr std::chrono::days half_a_year{183};
  const std::chrono::year year = date_of(reference).year();
  const LocalTime moved = moved_to_year(time, year);
  if (std::chrono::abs(moved - reference) <= half_a_year) {
    return moved;
  }
  return moved_to_year(time, year + std::chrono::years(moved < reference ? 1 : -1));
}

}  // namespace

std::optional<double> seconds_between(const Moment& from, const Moment& to) {
  if (from.uptime && to.uptime) {
    return in_seconds(*to.uptime - *from.uptime);
  }
  return wall_seconds_between(from, to);
}

std::optional<double> wall_seconds_between(const Moment& from, const Moment& to) {
  if (!from.local || !to.local) {
    return std::nullopt;
  }
  LocalTime start = *from.local;
  LocalTime end = *to.local;
  if (!to.has_year) {
    end = nearest_anniversary(end, start);
  } else if (!from.has_year) {
    start = nearest_anniversary(start, end);
  }
  if (from.offset && to.offset) {
    start -= *from.offset;
    end -= *to.offset;
  }
  return in_seconds(end - start);
}

std::optional<double> sure_seconds_between(const Moment& from, const Moment& to) {
  const std::optional<double> seconds = wall_seconds_between(from, to);
  const bool may_be_years =
      from.has_year != to.has_year && std::abs(seconds.value_or(0)) > in_seconds(reach_of_a_year);
  return may_be_years ? std::nullopt : seconds;
}

Moment in_year_near(Moment when, const Moment& reference) {
  if (when.local && !when.has_year && reference.local && reference.has_year) {
    when.local = nearest_anniversary(*when.local, *reference.local);
    when.has_year = true;
  }
  return when;
}

Moment boot_time_of(Moment when) {
  if (when.local && when.uptime) {
    *when.local -= *when.uptime;
    when.uptime = std::chrono::microseconds::zero();
  }
  return when;
}

std::optional<std::string> iso_time(const Moment& when) {
  if (!when.local || !when.has_year) {
    return std::nullopt;
  }
  const LocalTime time = *when.local - when.offset.value_or(std::chrono::minutes::zero());
  const std::chrono::year_month_day date = date_of(time);
  const std::chrono::hh_mm_ss clock(time - std::chrono::local_days(date));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     when.offset ? "Z" : "");
}

bool TimeWindow::excludes(const Moment& when) const {
  // A line with no year takes one year for both bounds, or a long window would leave out its own middle.
  Moment reference = since.value_or(until.value_or(Moment{}));
  if (since && until) {
    *reference.local += (*until->local - *since->local) / 2;
  }
  const Moment dated = in_year_near(when, reference);
  return (since && wall_seconds_between(*since, dated).value_or(0) < 0) ||
         (until && wall_seconds_between(*until, dated).value_or(0) > 0);
}

}  // namespace topotriage
