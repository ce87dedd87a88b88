#include "parsers/formats/log/kernel_log_state.h"

namespace topotriage {

LogEvent* KernelLogState::record(const EventKey& key, const KernelLine& line) {
  boots_.see_event();
  LogEvent* event = events_.record(key, line.line, line.when);
  is_new_ = event != nullptr && event->count == 1;
  if (event != nullptr) {
    event->count += line.repeats - 1;
    last_event_ = static_cast<size_t>(event - context_.facts.logs[""].events.data());
  }
  return event;
}

LogEvent* KernelLogState::just_begun(const KernelLine& line) {
  constexpr uint64_t longest_message = 4;
  if (!is_new_) {
    return nullptr;
  }
  LogEvent& event = context_.facts.logs[""].events[last_event_];
  return line.line.number - event.first.evidence.line.value_or(0) <= longest_message ? &event : nullptr;
}

std::string_view KernelLogState::lasting(std::string_view text) {
  constexpr size_t longest_variant = 48;
  text = text.substr(0, longest_variant);
  if (const auto known = variants_.find(text); known != variants_.end()) {
    return *known;
  }
  if (variants_.size() >= context_.facts.limits.events.value) {
    return {};
  }
  return *variants_.emplace(text).first;
}

LoggedDevice* KernelLogState::device(Address address) {
  LoggedDevices& devices = context_.facts.logs[""].devices[context_.source];
  if (!devices.contains(address) && !context_.facts.has_room_for_record(devices.size(), context_.source)) {
    return nullptr;
  }
  return &devices[address];
}

void KernelLogState::remember(Address device, int code) {
  remembered_.emplace(events_.stretch(), device, code);
}

bool KernelLogState::remembers(Address device, int code) {
  return remembered_.contains({events_.stretch(), device, code});
}

}  // namespace topotriage
