#include "parsers/formats/log/log_state.h"

#include <algorithm>
#include <utility>

#include "parsers/facts/text.h"

namespace topotriage {

LogEvent* LogState::record(const EventKey& key, const LogMessage& line) {
  if (key.rule == nullptr || key.rule->log == LogKind::kernel) {
    boots_.see_event();
  }
  LogEvent* event = events_.record(key, line);
  is_new_ = event != nullptr && event->count == 1;
  if (event != nullptr) {
    event->count += line.repeats - 1;
    last_event_ = static_cast<size_t>(event - found_.events.data());
  }
  return event;
}

LogEvent* LogState::just_begun(const LogMessage& line) {
  constexpr uint64_t longest_message = 4;
  if (!is_new_) {
    return nullptr;
  }
  LogEvent& event = found_.events[last_event_];
  return line.line.number - event.first.evidence.line.value_or(0) <= longest_message ? &event : nullptr;
}

std::string_view LogState::lasting(std::string_view text, size_t most) {
  constexpr size_t longest_variant = 96;
  if (text.empty()) {
    return {};
  }
  text = text.substr(0, longest_variant);
  if (const auto known = variants_.find(text); known != variants_.end()) {
    return *known;
  }
  if (variants_.size() >= std::min<uint64_t>(most, context_.facts.limits.events.value)) {
    return {};
  }
  return *variants_.emplace(text).first;
}

LoggedDevice* LogState::device(Address address) {
  LoggedDevices& devices = found_.devices[context_.source];
  if (!devices.contains(address) && !context_.facts.has_room_for_record(devices.size(), context_.source)) {
    return nullptr;
  }
  return &devices[address];
}

void LogState::remember(Address device, int code) {
  remembered_.emplace(events_.stretch(), device, code);
}

bool LogState::remembers(Address device, int code) {
  return remembered_.contains({events_.stretch(), device, code});
}

void LogState::see_fabric_service(const LogMessage& message, std::optional<Service> service) {
  fabric_service_line_ = message.line.number;
  if (service) {
    fabric_service_ = service;
    fabric_service_section_ = context_.section_number;
  }
}

bool LogState::follows_fabric_service(const LogMessage& message) const {
  return fabric_service_line_ != 0 && fabric_service_line_ + 1 == message.line.number;
}

Service LogState::fabric_service() const {
  if (fabric_service_ && fabric_service_section_ == context_.section_number) {
    return *fabric_service_;
  }
  const bool is_imex = contains(base_name(context_.source), "imex") || contains(context_.section, "imex");
  return is_imex ? Service::imex : Service::fabric_manager;
}

LogFacts LogState::finish(HostFacts& host) {
  boots_.finish(host);
  return std::move(found_);
}

}  // namespace topotriage
