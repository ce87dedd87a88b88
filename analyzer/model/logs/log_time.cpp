#include "analyzer/model/logs/log_time.h"

#include <cmath>

namespace topotriage {

std::optional<double> seconds_between(const Moment& from, const Moment& to) {
  if (from.uptime && to.uptime) {
    return *to.uptime - *from.uptime;
  }
  return wall_seconds_between(from, to);
}

std::optional<double> wall_seconds_between(const Moment& from, const Moment& to) {
  // Counting every year as a leap year keeps the order right across New Year.
  constexpr double seconds_in_year = 366 * 24 * 3600.0;
  if (!from.wall || !to.wall) {
    return std::nullopt;
  }
  const double difference = *to.wall - *from.wall;
  if (from.year && to.year) {
    return difference + ((*to.year - *from.year) * seconds_in_year);
  }
  return std::remainder(difference, seconds_in_year);
}

bool comes_after(const Sighting& later, const Sighting& earlier) {
  const double seconds = seconds_between(earlier.when, later.when).value_or(0);
  if (seconds != 0) {
    return seconds > 0;
  }
  return later.evidence.source == earlier.evidence.source && later.evidence.line > earlier.evidence.line;
}

}  // namespace topotriage
