#include "parsers/formats/log/host_logs.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// What a host calls itself until its name is set.
bool is_provisional_name(std::string_view name) {
  return name == "(none)" || before(name, ".") == "localhost";
}

template <typename Item>
void add_within_limit(std::vector<Item>& items, Item item, const TextContext& context) {
  const Limit& limit = context.facts.limits.events;
  if (items.size() < limit.value) {
    items.push_back(std::move(item));
  } else {
    context.facts.add_error(limit.exceeded_in(context.source));
  }
}

}  // namespace

LogState& HostLogs::log_of(LogMessage& message) {
  if (last_ != nullptr && !last_->state.new_name.empty()) {
    by_name_.try_emplace(std::exchange(last_->state.new_name, {}), last_);
  }
  const std::string_view name = message.host;
  if (last_ == nullptr || name.empty() || name != last_->name) {
    if (!message.is_host_sure && !by_name_.contains(name)) {
      message.host = {};
    }
    const bool is_named = !message.host.empty() && !is_provisional_name(name);
    last_ = is_named ? &log_of_named(name) : &log_of_nameless(message);
  }
  last_line_ = message.line.number;
  remember_place_of_name(message);
  return last_->state;
}

HostLogs::HostLog& HostLogs::log_of_named(std::string_view name) {
  if (const auto known = by_name_.find(name); known != by_name_.end()) {
    return *known->second;
  }
  if (!context_.facts.has_room_for_record(named_logs_, context_.source)) {
    return *last_;
  }
  // The first name takes over the lines before it: a boot starts as "localhost".
  HostLog& log = named_logs_ == 0 && !logs_.empty() ? logs_.front() : add_log();
  log.name = name;
  ++named_logs_;
  by_name_.emplace(name, &log);
  return log;
}

HostLogs::HostLog& HostLogs::log_of_nameless(const LogMessage& message) {
  if (named_logs_ <= 1) {
    return logs_.empty() ? add_log() : logs_.front();
  }
  const bool goes_on =
      !message.has_prefix && message.line.number == last_line_ + 1 &&
      is_space(message.line.text.front());  // as the journal prints a message of several lines
  if (goes_on) {
    return *last_;
  }
  if (nameless_ == nullptr) {
    nameless_ = &add_log();
  }
  return *nameless_;
}

HostLogs::HostLog& HostLogs::add_log() {
  return logs_.emplace_back(context_, rulebook_);
}

void HostLogs::remember_place_of_name(const LogMessage& message) {
  if (message.host.empty()) {
    last_name_.clear();
  } else {
    last_name_.assign(message.host).push_back(' ');
    last_name_column_ = static_cast<size_t>(message.host.data() - message.line.text.data());
  }
}

bool HostLogs::may_name_another_host(std::string_view line) {
  constexpr int lines_between_looks = 256;
  if (last_name_.empty()) {
    return ++nameless_lines_ % lines_between_looks == 0;
  }
  return line.size() < last_name_column_ || !line.substr(last_name_column_).starts_with(last_name_);
}

void HostLogs::see_reboot_mark(const Line& line) {
  // In a journal that merges several hosts the mark does not say whose boot it is.
  if (named_logs_ <= 1 && !logs_.empty()) {
    logs_.front().state.boots().see_reboot_mark({.line = line, .host = logs_.front().name});
  }
}

void HostLogs::finish() {
  Facts& facts = context_.facts;
  const bool is_shared = named_logs_ > 1;
  for (HostLog& log : logs_) {
    LogFacts& own = facts.logs[log.name];
    if (is_shared && !log.name.empty()) {
      log.state.note_file();
    }
    LogFacts found = log.state.finish(is_shared ? own.host : facts.host);
    // Lines with no name went to the first host while it was the only one.
    const auto home_of = [&](const Origin& origin) -> LogFacts& {
      return is_shared && &log == &logs_.front() && origin.host.empty() ? facts.logs[""] : own;
    };
    for (LogEvent& event : found.events) {
      std::vector<LogEvent>& events = home_of(event.first).events;
      add_within_limit(events, std::move(event), context_);
    }
    for (LogStretch& stretch : found.stretches) {
      std::vector<LogStretch>& stretches = home_of(stretch.first).stretches;
      add_within_limit(stretches, std::move(stretch), context_);
    }
    own.shared_files.merge(found.shared_files);
    own.devices.merge(found.devices);
    own.entries_read.merge(found.entries_read);
  }
}

}  // namespace topotriage
