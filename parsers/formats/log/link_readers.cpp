// mlx5's "Link up" and "Link down". Only their order and their times tell a flap from a port being opened.
#include <string>
#include <utility>

#include "parsers/formats/log/readers.h"

namespace topotriage {
namespace {

constexpr size_t drops_in_a_bad_day = 5;

// Null past the limit on records, and for a line that repeats another.
LinkHistory* history_of_link(const RuleMatch& match, LogState& log) {
  const std::optional<Address> device = parse_address(match["device"]);
  if (LoggedDevice* logged = device ? log.device(*device) : nullptr) {
    logged->driver = "mlx5_core";
  }
  const LinkHistories::key_type key{device, device ? "" : log.lasting(match["link"])};
  if (!log.links.contains(key) && log.links.size() >= log.context().facts.limits.events.value) {
    return nullptr;
  }
  LinkHistory& history = log.links[key];
  if (history.stretch != log.stretch()) {
    history = {.stretch = log.stretch()};
  }
  const bool is_of_interface = match["rdma_port"].empty();
  history.has_interface |= is_of_interface;
  return history.has_interface == is_of_interface ? &history : nullptr;
}

LogEvent* record_link_change(const RuleMatch& match, LogState& log) {
  const std::optional<Address> device = parse_address(match["device"]);
  const std::string_view name = log.lasting(match["link"]);
  LogEvent* event = log.record(match.key({.device = device, .variant = device ? "" : name}), match.message);
  if (event != nullptr) {
    event->details.try_emplace("link", name);
  }
  return event;
}

// Links bounce while the network is being set up.
bool is_soon_after_boot(const Moment& when, const LogStretch* stretch) {
  constexpr double settling_seconds = 300;
  if (when.uptime) {
    return in_seconds(*when.uptime) < settling_seconds;
  }
  return stretch != nullptr && stretch->shows_kernel_start &&
         seconds_between(stretch->first.when, when).value_or(settling_seconds) < settling_seconds;
}

// Twice in ten minutes, or five times in a day. A few lines with no clock are taken to belong together.
bool is_flapping(const std::deque<Moment>& drops, bool is_long_log) {
  constexpr double ten_minutes = 600;
  constexpr double one_day = 86400;
  if (drops.size() < 2) {
    return false;
  }
  const std::optional<double> gap = seconds_between(drops[drops.size() - 2], drops.back());
  return (gap ? *gap <= ten_minutes : !is_long_log) ||
         (drops.size() == drops_in_a_bad_day &&
          seconds_between(drops.front(), drops.back()).value_or(0) <= one_day);
}

}  // namespace

bool read_link_down(const RuleMatch& match, LogState& log) {
  LinkHistory* history = history_of_link(match, log);
  const LogStretch* stretch = log.boots().stretch();
  if (history == nullptr || !std::exchange(history->is_up, false) ||
      is_soon_after_boot(match.message.when, stretch)) {
    return true;
  }
  history->drops.push_back(match.message.when);
  if (history->drops.size() > drops_in_a_bad_day) {
    history->drops.pop_front();
  }
  LogEvent* event = record_link_change(match, log);
  if (event != nullptr && is_flapping(history->drops, stretch != nullptr && stretch->shows_kernel_start)) {
    event->details["flaps"] = "yes";
  }
  return true;
}

bool read_link_up(const RuleMatch& match, LogState& log) {
  LinkHistory* history = history_of_link(match, log);
  if (history != nullptr && !std::exchange(history->is_up, true) && !history->drops.empty()) {
    record_link_change(match, log);
  }
  return true;
}

// The "Link down" of an interface that a reloaded driver opens is no drop.
bool read_nic_start(const RuleMatch& match, LogState& log) {
  if (const auto known = log.links.find({parse_address(match["device"]), ""}); known != log.links.end()) {
    known->second.is_up = false;
  }
  return true;
}

}  // namespace topotriage
