#include "parsers/formats/log/event_reducer.h"

namespace topotriage {
namespace {

// A storm comes through here with every line. A date with no year steps back at New Year.
bool follows_long_pause(const Moment& last, const Moment& next) {
  if (last.uptime && next.uptime) {
    return *next.uptime - *last.uptime > pause_before_recurrence;
  }
  return last.local && next.local && std::chrono::abs(*next.local - *last.local) > pause_before_recurrence;
}

}  // namespace

Origin origin_of(const LogMessage& message, const TextContext& context) {
  return {.host = HostName(message.host),
          .rank = message.rank,
          .when = message.when,
          .evidence = context.evidence(message.line)};
}

// Kinds are few, so their length tells them apart well enough; hashing their text would slow a storm.
size_t EventReducer::KeyHash::operator()(const EventKey& key) const {
  const Address device = key.device.value_or(Address{});
  size_t hash = key.variant.empty() ? 0 : std::hash<std::string_view>()(key.variant);
  for (const size_t part :
       {size_t{device.domain}, size_t{device.bus}, size_t{device.device}, size_t{device.function},
        static_cast<size_t>(key.code.value_or(0)), key.kind.name.size()}) {
    hash = (hash * 257) + part;
  }
  return hash;
}

bool EventReducer::KeysAreEqual::operator()(const EventKey& one, const EventKey& other) const {
  const auto wording_of = [](const EventKey& key) { return key.rule == nullptr ? 0 : key.rule->wording; };
  return one.device == other.device && one.code == other.code && one.kind == other.kind &&
         one.variant == other.variant && wording_of(one) == wording_of(other) &&
         one.is_named == other.is_named;
}

void EventReducer::start_stretch() {
  positions_.clear();
  ++stretch_;
}

int EventReducer::stretch() {
  if (section_number_ != context_.section_number) {
    section_number_ = context_.section_number;
    start_stretch();
  }
  return stretch_;
}

LogEvent* EventReducer::record(EventKey key, const LogMessage& message) {
  const int current_stretch = stretch();
  key.is_named = !message.host.empty();
  if (const auto known = positions_.find(key); known != positions_.end()) {
    LogEvent& event = events_[known->second];
    ++event.count;
    if (follows_long_pause(event.last.when, message.when) && event.recurrences.size() < most_recurrences) {
      event.recurrences.push_back({origin_of(message, context_)});
    }
    if (!event.recurrences.empty()) {
      ++event.recurrences.back().count;
    }
    event.last.when = message.when;
    event.last.evidence.line = message.line.number;
    event.last.evidence.text = TextContext::excerpt(message.line);
    return &event;
  }

  const Limit& limit = context_.facts.limits.events;
  if (events_.size() >= limit.value) {
    if (!is_full_) {
      context_.facts.add_error(limit.exceeded_in(context_.source));
      is_full_ = true;
    }
    return nullptr;
  }
  positions_.emplace(key, events_.size());
  const Origin origin = origin_of(message, context_);
  events_.push_back({.kind = key.kind,
                     .rule = key.rule != nullptr ? key.rule : rulebook_.find_event(key.kind),
                     .device = key.device,
                     .code = key.code,
                     .variant = std::string(key.variant),
                     .section = context_.section,
                     .stretch = current_stretch,
                     .count = 1,
                     .first = origin,
                     .last = origin});
  return &events_.back();
}

}  // namespace topotriage
