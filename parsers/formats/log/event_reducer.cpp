#include "parsers/formats/log/event_reducer.h"

namespace topotriage {

// Kinds are few, so their length tells them apart well enough; hashing their text would slow a storm.
size_t EventReducer::KeyHash::operator()(const EventKey& key) const {
  const Address device = key.device.value_or(Address{});
  size_t hash = key.variant.empty() ? 0 : std::hash<std::string_view>()(key.variant);
  for (const size_t part :
       {size_t{device.domain}, size_t{device.bus}, size_t{device.device}, size_t{device.function},
        static_cast<size_t>(key.code.value_or(0)), key.kind.size()}) {
    hash = (hash * 257) + part;
  }
  return hash;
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

LogEvent* EventReducer::record(const EventKey& key, const Line& line, const Moment& when) {
  const int current_stretch = stretch();
  std::vector<LogEvent>& events = context_.facts.logs[""].events;

  if (const auto known = positions_.find(key); known != positions_.end()) {
    LogEvent& event = events[known->second];
    ++event.count;
    event.last.when = when;
    event.last.evidence.line = line.number;
    event.last.evidence.text = TextContext::excerpt(line);
    return &event;
  }

  const Limit& limit = context_.facts.limits.events;
  if (events.size() >= limit.value) {
    if (!is_full_) {
      context_.facts.add_error(limit.exceeded_in(context_.source));
      is_full_ = true;
    }
    return nullptr;
  }
  positions_.emplace(key, events.size());
  const Origin sighting{.when = when, .evidence = context_.evidence(line)};
  events.push_back({.kind = std::string(key.kind),
                    .device = key.device,
                    .code = key.code,
                    .variant = std::string(key.variant),
                    .section = context_.section,
                    .stretch = current_stretch,
                    .count = 1,
                    .first = sighting,
                    .last = sighting});
  return &events.back();
}

}  // namespace topotriage
