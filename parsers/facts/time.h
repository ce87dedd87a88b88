#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace topotriage {

using LocalTime = std::chrono::local_time<std::chrono::microseconds>;

// Where a date with no year is kept. It is a leap year, so that 29 February fits.
inline constexpr std::chrono::year stand_in_year{2000};

// When a line was logged, on whichever clocks its prefix shows.
struct Moment {
  std::optional<std::chrono::microseconds> uptime;  // since the boot
  std::optional<LocalTime> local;                   // as the line has it
  std::optional<std::chrono::minutes> offset;       // of `local`, east of UTC
  bool has_year = false;                            // syslog gives none

  bool has_clock() const { return uptime || local; }
  bool operator==(const Moment&) const = default;
};

constexpr double in_seconds(std::chrono::microseconds duration) {
  return std::chrono::duration<double>(duration).count();
}

// For two moments of one boot of one host: by uptime, else as wall_seconds_between.
std::optional<double> seconds_between(const Moment& from, const Moment& to);

// For any two moments: by UTC if both offsets are known, else by local time; nothing if one has no date.
// Negative if `to` came first. Without both years, the shorter way round the calendar counts.
std::optional<double> wall_seconds_between(const Moment& from, const Moment& to);

// A dated line lends its year to lines this near. Any other may be of any year.
inline constexpr std::chrono::days reach_of_a_year{3};

// As wall_seconds_between, but nothing where only one has a year and the other might be of another.
// Use it where the order of two moments would clear a fault.
std::optional<double> sure_seconds_between(const Moment& from, const Moment& to);

// `when`, in the year that puts it nearest to `reference`. One that has a year is left as it is.
Moment in_year_near(Moment when, const Moment& reference);

// The moment of the boot, if the line shows both clocks; else its own date.
Moment boot_time_of(Moment when);

// "2026-03-02T03:12:07Z" in UTC; local time with no Z if the zone is not known; nothing with no full date.
std::optional<std::string> iso_time(const Moment& when);

// --since and --until.
struct TimeWindow {
  std::optional<Moment> since;
  std::optional<Moment> until;
  uint64_t lines_left_out = 0;

  bool is_set() const { return since || until; }

  // A line with no date is never outside.
  bool excludes(const Moment& when) const;
};

}  // namespace topotriage
