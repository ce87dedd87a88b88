#include "analyzer/model/logs/boots.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "parsers/facts/origin.h"

namespace topotriage {
namespace {

const std::string& source_of_stretch(const Boots::Stretch& stretch) {
  return stretch.log->first.evidence.source;
}

auto place_of_stretch(const Boots::Stretch& stretch) {
  return std::tie(source_of_stretch(stretch), stretch.log->first.evidence.line);
}

// A stretch that opens with "-- Boot" has no time on its first line.
Moment wall_start_of(const LogStretch& log) {
  if (log.first.when.local) {
    return log.first.when;
  }
  return log.driver_load ? log.driver_load->when : log.last;
}

bool lies_within(const Moment& when, const LogStretch& log, double seconds_after) {
  constexpr double seconds_before = 5;
  const auto since_start = wall_seconds_between(wall_start_of(log), when);
  const auto since_end = wall_seconds_between(log.last, when);
  return since_start && since_end && *since_start >= -seconds_before && *since_end <= seconds_after;
}

// Several stretches if the host changed its name on the way.
using BootInLog = std::vector<Boots::Stretch*>;

// Whether the log shows `boot` after `other` though it ended before that began, as when someone pastes
// `journalctl -b 0` and then `journalctl -b -1`.
bool is_pasted_out_of_order(const BootInLog& boot, const BootInLog& other) {
  constexpr double longest_without_year = 90 * 24 * 3600.0;    // further back may as well be forward
  constexpr double longest_with_year = 2 * 366 * 24 * 3600.0;  // further back is a clock that was reset
  const Moment& end = boot.back()->log->last;
  const Moment start = wall_start_of(*other.front()->log);
  const double lead = sure_seconds_between(end, start).value_or(0);
  // A syslog is written in order, whatever the clock did.
  return !boot.front()->name.is_syslog && lead > 0 &&
         lead < (end.has_year && start.has_year ? longest_with_year : longest_without_year);
}

// The oldest first. Where the dates do not say, the order of the lines holds.
std::vector<BootInLog> boots_by_time(const std::vector<Boots::Stretch*>& stretches) {
  std::vector<BootInLog> in_file;
  for (Boots::Stretch* stretch : stretches) {
    if (in_file.empty() || stretch->log->starts_at_boot) {
      in_file.emplace_back();
    }
    in_file.back().push_back(stretch);
  }
  std::vector<BootInLog> by_time;
  for (BootInLog& boot : in_file) {
    auto place = by_time.end();
    while (place != by_time.begin() && is_pasted_out_of_order(boot, *std::prev(place))) {
      --place;
    }
    by_time.insert(place, std::move(boot));
  }
  return by_time;
}

}  // namespace

Boots::Boots(const LogFacts& facts) {
  for (const LogStretch& log : facts.stretches) {
    stretches_.push_back({&log, read_log_name(log.first.evidence.source, log.section)});
  }
  std::ranges::sort(stretches_, {}, place_of_stretch);
  count_back_in_each_log();
  find_latest_start();
  demote_stale_stretches();
  align_earlier_boots();
}

void Boots::count_back_in_each_log() {
  std::map<std::pair<std::string_view, int>, std::vector<Stretch*>> logs;
  for (Stretch& stretch : stretches_) {
    logs[{source_of_stretch(stretch), stretch.log->section_number}].push_back(&stretch);
  }
  for (const auto& [place, stretches] : logs) {
    const std::vector<BootInLog> boots = boots_by_time(stretches);
    int boot = stretches.front()->name.boot.value_or(0);
    for (const BootInLog& parts : std::views::reverse(boots)) {
      for (Stretch* stretch : parts) {
        stretch->boot = boot;
      }
      --boot;
    }
  }
}

void Boots::find_latest_start() {
  for (const Stretch& stretch : stretches_) {
    const LogStretch& log = *stretch.log;
    const bool is_whole_boot = log.starts_at_boot || (stretch.name.boot && log.driver_load);
    const Moment start = boot_time_of(wall_start_of(log));
    if (stretch.boot != 0 || !is_whole_boot || !start.local) {
      continue;
    }
    if (!latest_start_ || wall_seconds_between(*latest_start_, start) > 0.0) {
      latest_start_ = start;
    }
  }
}

// A log may have stopped before the latest boot began.
void Boots::demote_stale_stretches() {
  for (Stretch& stretch : stretches_) {
    if (stretch.boot == 0 && !stretch.name.boot) {
      stretch.boot = earlier_boot_at(stretch.log->last, stretch.name.is_rotated).value_or(0);
    }
  }
}

// Logs may be in different time zones, so being a few hours early is not enough by itself.
std::optional<int> Boots::earlier_boot_at(const Moment& when, bool is_rotated) const {
  constexpr double widest_zone_gap = 26 * 3600;
  constexpr double widest_drift = 3600;
  constexpr double length_of_incident = 600;
  const auto lead = latest_start_ ? sure_seconds_between(when, *latest_start_) : std::nullopt;
  if (!lead || *lead <= 0) {
    return std::nullopt;
  }
  std::optional<int> boot;
  for (const Stretch& stretch : stretches_) {
    if (stretch.boot < 0 && lies_within(when, *stretch.log, length_of_incident)) {
      boot = std::max(boot.value_or(stretch.boot), stretch.boot);
    }
  }
  if (!boot &&
      (is_rotated || *lead > (when.offset && latest_start_->offset ? widest_drift : widest_zone_gap))) {
    return -1;
  }
  return boot;
}

// Each log counted back by itself, but one may lack boots that another has. Stretches that overlap in time
// are one boot, and a number from journalctl is believed.
void Boots::align_earlier_boots() {
  std::vector<Stretch*> earlier;
  for (Stretch& stretch : stretches_) {
    if (stretch.boot < 0 && wall_start_of(*stretch.log).local) {
      earlier.push_back(&stretch);
    }
  }
  if (earlier.empty()) {
    return;
  }
  const Moment reference = latest_start_.value_or(wall_start_of(*earlier.front()->log));
  std::ranges::sort(earlier, {}, [&](const Stretch* stretch) {
    return std::pair(wall_seconds_between(wall_start_of(*stretch->log), reference), stretch);
  });

  int boot = 0;
  for (auto group = earlier.begin(); group != earlier.end();) {
    const Moment start = wall_start_of(*(*group)->log);
    const auto group_end = std::find_if(group + 1, earlier.end(), [&](const Stretch* other) {
      return other->name.family == (*group)->name.family || !lies_within(start, *other->log, 5);
    });
    const auto named = std::find_if(group, group_end, [](const Stretch* one) { return one->name.boot; });
    boot = named == group_end ? boot - 1 : (*named)->boot;
    for (; group != group_end; ++group) {
      (*group)->boot = boot;
    }
  }
}

// An event that a service logged can span boots; its last line says whether it is still going on.
const Boots::Stretch* Boots::stretch_holding(const LogEvent& event) const {
  const Evidence& place = event.last.evidence;
  const auto following =
      std::ranges::upper_bound(stretches_, std::tie(place.source, place.line), {}, place_of_stretch);
  if (following == stretches_.begin()) {
    return nullptr;
  }
  const Stretch& stretch = *std::prev(following);
  return source_of_stretch(stretch) == place.source && stretch.log->section == event.section ? &stretch
                                                                                             : nullptr;
}

int Boots::boot_of(const LogEvent& event) const {
  if (const Stretch* stretch = stretch_holding(event)) {
    return stretch->boot;
  }
  const LogName name = read_log_name(event.last.evidence.source, event.section);
  return name.boot ? *name.boot : earlier_boot_at(event.last.when, name.is_rotated).value_or(0);
}

}  // namespace topotriage
