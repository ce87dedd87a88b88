#include "analyzer/model/logs/timeline.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analyzer/model/logs/boots.h"
#include "analyzer/model/logs/years.h"
#include "parsers/facts/origin.h"
#include "parsers/rulebook/rule.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// dmesg has only uptime and the journal only the wall clock; one line in both gives both.
void add_missing_clocks(Moment& moment, const Moment& same) {
  if (!moment.uptime) {
    moment.uptime = same.uptime;
  }
  if (!moment.local) {
    moment.local = same.local;
    moment.offset = same.offset;
    moment.has_year = same.has_year;
  }
}

void widen_event(LogEvent& event, const LogEvent& other) {
  if (comes_after(event.first, other.first)) {
    event.first = other.first;
  }
  if (comes_after(other.last, event.last)) {
    event.last = other.last;
  }
}

// Joins what two parts of one log say of an event, such as a file and its rotated one.
std::vector<Recurrence> recurrences_across(const LogEvent& one, const LogEvent& other) {
  const bool is_in_order = comes_after(other.first, one.last);
  const LogEvent& earlier = is_in_order ? one : other;
  const LogEvent& later = is_in_order ? other : one;
  std::vector<Recurrence> all = earlier.recurrences;
  if (seconds_between(earlier.last.when, later.first.when) > in_seconds(pause_before_recurrence)) {
    all.push_back({later.first, split_at_recurrences(later).front().count});
  }
  all.insert(all.end(), later.recurrences.begin(), later.recurrences.end());
  all.resize(std::min(all.size(), most_recurrences));
  return all;
}

// The parts of one log, rotated files included, follow each other, so their counts add up.
std::vector<LogEvent> total_in_each_log(const std::vector<LogEvent>& copies) {
  std::map<std::string, LogEvent> totals;
  for (const LogEvent& copy : copies) {
    const std::string family = read_log_name(copy.first.evidence.source, copy.section).family;
    const auto [position, is_first] = totals.try_emplace(family, copy);
    if (LogEvent& total = position->second; !is_first) {
      const bool is_apart = comes_after(total.first, copy.last) || comes_after(copy.first, total.last);
      const bool is_pasted_twice = seconds_between(total.first.when, copy.first.when) == 0.0;
      if (is_apart && !is_pasted_twice) {
        total.recurrences = recurrences_across(total, copy);
      }
      total.count =
          is_apart && !is_pasted_twice ? total.count + copy.count : std::max(total.count, copy.count);
      widen_event(total, copy);
    }
  }
  std::vector<LogEvent> events;
  events.reserve(totals.size());
  for (auto& [family, total] : totals) {
    events.push_back(std::move(total));
  }
  return events;
}

// Different logs overlap, so the fullest one is believed. But whether a fault still holds depends on its last
// line in any, and it began with its first.
LogEvent merge_copies(const std::vector<LogEvent>& copies) {
  const std::vector<LogEvent> totals = total_in_each_log(copies);
  LogEvent merged = *std::ranges::max_element(totals, {}, &LogEvent::count);
  for (const LogEvent& other : totals) {
    merged.details.insert(other.details.begin(), other.details.end());
    const bool is_dated_alike = !other.last.when.uptime && !merged.last.when.uptime;
    if (is_dated_alike && wall_seconds_between(merged.last.when, other.last.when) > 0.0) {
      merged.last = other.last;
    }
    if (other.first.when.offset && merged.first.when.offset && comes_after(merged.first, other.first)) {
      merged.first = other.first;
    }
    if (other.count == merged.count) {
      add_missing_clocks(merged.first.when, other.first.when);
      add_missing_clocks(merged.last.when, other.last.when);
    }
  }
  return merged;
}

// DMAR prints no domain.
void complete_domain(LogEvent& event, const PciTree& pci) {
  if (event.kind != event::iommu_fault || !event.device || event.device->domain != 0 ||
      pci.find(*event.device)) {
    return;
  }
  std::vector<Address> fitting;
  for (const auto& [address, device] : pci.devices) {
    if (Address{0, address.bus, address.device, address.function} == *event.device) {
      fitting.push_back(address);
    }
  }
  if (fitting.size() == 1) {
    event.device = fitting.front();
  }
}

// Puts the events of one boot on one clock, as far as their lines allow, and sorts them by it.
void sort_by_time(std::vector<LogEvent>& events) {
  const auto clocks = [](const LogEvent& event) {
    return std::pair(event.first.when.local.has_value(), event.first.when.uptime.has_value());
  };
  const Moment reference = std::ranges::max_element(events, {}, clocks)->first.when;
  std::ranges::sort(events, {}, [&](const LogEvent& event) {
    return std::tuple(seconds_between(reference, event.first.when), event.first.when.uptime,
                      std::string_view(event.first.evidence.source), event.first.evidence.line,
                      std::string_view(event.kind));
  });
}

std::vector<LogEvent> merge_events(const LogFacts& facts, const Boots& boots, const PciTree& pci) {
  using Key = std::tuple<int, Event, std::optional<Address>, std::optional<int>, std::string, size_t, bool>;
  std::map<Key, std::vector<LogEvent>> copies_by_key;
  for (LogEvent event : facts.events) {
    event.boot = boots.boot_of(event);
    complete_domain(event, pci);
    const Key key{event.boot,
                  event.kind,
                  event.device,
                  event.code,
                  event.variant,
                  event.rule->wording,
                  is_from_install_log(event)};
    copies_by_key[key].push_back(std::move(event));
  }

  std::map<int, std::vector<LogEvent>> by_boot;
  for (auto& [key, copies] : copies_by_key) {
    std::ranges::sort(copies, {}, [](const LogEvent& copy) { return std::tie(copy.first.evidence); });
    by_boot[copies.front().boot].push_back(merge_copies(copies));
  }
  std::vector<LogEvent> all;
  for (auto& [boot, events] : by_boot) {
    sort_by_time(events);
    std::ranges::move(events, std::back_inserter(all));
  }
  return all;
}

// A log that starts with the boot or the driver has missed nothing. A few pasted lines prove nothing, but
// a log that was captured as one boot's is whole however short it is.
bool covers_its_boot(const Boots::Stretch& stretch, const Facts& facts) {
  const LogStretch& log = *stretch.log;
  const bool is_capture = !facts.host.captures.empty() || (log.shows_kernel_start && log.driver_load);
  const bool is_whole = log.is_long || (stretch.name.boot && is_capture);
  return is_whole && (log.shows_kernel_start || log.driver_load) && !stretch.name.is_boot_snapshot &&
         !stretch.name.is_rotated;
}

void add_latest_boot(const Facts& facts, const Boots& boots, Timeline& timeline) {
  for (const Boots::Stretch& stretch : boots.stretches()) {
    if (stretch.boot != 0) {
      continue;
    }
    const LogStretch& log = *stretch.log;
    if (covers_its_boot(stretch, facts)) {
      timeline.kernel_logs.push_back(log.first.evidence);
    }
    if (log.driver_load && (!timeline.driver_load || comes_after(*log.driver_load, *timeline.driver_load))) {
      timeline.driver_load = log.driver_load;
      timeline.driver_version = {log.driver_version, log.driver_load->evidence};
    }
  }
}

void add_logged_device(LoggedDevice& device, const LoggedDevice& more) {
  if (!device.class_code && more.vendor_id) {
    device.vendor_id = more.vendor_id;
    device.device_id = more.device_id;
    device.class_code = more.class_code;
  }
  device.buses = device.buses ? device.buses : more.buses;
  device.port = device.port ? device.port : more.port;
  device.driver = device.driver.empty() ? more.driver : device.driver;
}

// Only one driver writes each of these, which tells what the device is.
std::string_view driver_behind(const LogEvent& event) {
  const Event kind = event.kind;
  if (kind == event::xid || kind == event::off_bus || kind == event::init_failed ||
      kind == event::init_abandoned || kind == event::bar_invalid || kind == event::already_bound) {
    return "nvidia";
  }
  if (kind == event::sxid) {
    return "nvidia-nvswitch";
  }
  if (kind == event::link_down || kind == event::dpc) {
    return "pcieport";
  }
  return kind.name.starts_with("nic-") ? "mlx5_core" : "";
}

}  // namespace

std::vector<LogEvent> split_at_recurrences(const LogEvent& event) {
  LogEvent part = event;
  part.recurrences.clear();
  std::vector<LogEvent> parts = {part};
  for (const Recurrence& again : event.recurrences) {
    const Moment previous = part.first.when;
    parts.back().last = parts.back().first;
    parts.front().count -= std::min(again.count, parts.front().count - 1);
    part.first = again.first;
    part.first.when = previous.has_year ? in_year_near(again.first.when, previous) : again.first.when;
    part.count = again.count;
    parts.push_back(part);
  }
  return parts;
}

std::vector<LogEvent> each_occurrence(const std::vector<const LogEvent*>& events) {
  std::map<int, std::vector<LogEvent>> by_boot;
  for (const LogEvent* event : events) {
    std::ranges::move(split_at_recurrences(*event), std::back_inserter(by_boot[event->boot]));
  }
  std::vector<LogEvent> all;
  for (auto& [boot, of_boot] : by_boot) {
    sort_by_time(of_boot);
    std::ranges::move(of_boot, std::back_inserter(all));
  }
  return all;
}

std::vector<const LogEvent*> Timeline::of_kind(Event kind) const {
  return of_kinds({kind});
}

std::vector<const LogEvent*> Timeline::of_kinds(std::initializer_list<Event> kinds) const {
  std::vector<const LogEvent*> found;
  for (const LogEvent& event : events) {
    if (std::ranges::find(kinds, event.kind.name) != kinds.end()) {
      found.push_back(&event);
    }
  }
  return found;
}

Timeline build_timeline(const Facts& facts, const PciTree& pci) {
  LogFacts logs = all_logs(facts);
  fill_in_years(logs, facts.host.capture_times);
  const Boots boots(logs);
  Timeline timeline{.events = merge_events(logs, boots, pci)};
  for (const LogEvent& event : timeline.events) {
    if (!event.rule->harmless.empty()) {
      timeline.harmless_notes.insert(event.rule->harmless);
    }
  }
  std::erase_if(timeline.events, [](const LogEvent& event) { return event.kind == event::harmless; });
  add_latest_boot(facts, boots, timeline);
  for (const auto& [source, devices] : logs.devices) {
    for (const auto& [address, device] : devices) {
      add_logged_device(timeline.devices[address], device);
    }
  }
  for (const LogEvent& event : timeline.events) {
    if (const std::string_view driver = driver_behind(event); event.device && !driver.empty()) {
      add_logged_device(timeline.devices[*event.device], {.driver = std::string(driver)});
    }
  }
  for (const auto& [address, device] : timeline.devices) {
    if (device.port) {
      timeline.devices_by_port.emplace(*device.port, address);
    }
  }
  return timeline;
}

}  // namespace topotriage
