#include "parsers/formats/log/fabric_services.h"

#include <algorithm>
#include <array>
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/log/line_shape.h"
#include "parsers/formats/log/readers.h"

namespace topotriage {
namespace {

std::optional<Service> service_of_tag(std::string_view tag) {
  if (tag.starts_with("nv-fabricmanage") || tag.starts_with("nvidia-fabricmanager")) {
    return Service::fabric_manager;
  }
  if (tag.starts_with("nvidia-imex")) {
    return Service::imex;
  }
  if (tag == "OpenSM" || tag == "nvlsm") {
    return Service::nvlsm;
  }
  return std::nullopt;
}

// The journal holds Fabric Manager's errors without their level.
bool sounds_like_failure(std::string_view text) {
  constexpr std::array<std::string_view, 5> openings = {"failed to", "unable to", "cannot", "error", "fatal"};
  const std::string lower = to_lower(text);
  return contains(lower, "aborting") || contains(lower, "failed with") ||
         std::ranges::any_of(openings, [&](std::string_view opening) { return lower.starts_with(opening); });
}

bool read_unknown_error(const RuleMatch& match, LogState& log, Service service) {
  constexpr size_t most_shapes = 50;
  const LogMessage& message = match.message;
  if (!message.is_error || !(message.is_of_fabric_service || log.follows_fabric_service(message))) {
    return false;
  }
  const bool is_imex = message.writer.value_or(log.fabric_service()) == Service::imex;
  if (is_imex != (service == Service::imex)) {
    return false;
  }
  log.record(match.key({.variant = log.lasting(shape_of_line(message.text), most_shapes)}), message);
  return true;
}

}  // namespace

void read_fabric_service_prefix(LogMessage& message) {
  constexpr std::string_view thread_mark = "] [tid ";
  std::string_view& text = message.text;
  message.writer = service_of_tag(message.tag);
  if (contains(text, thread_mark)) {
    const std::string_view level = before(text, thread_mark);
    message.is_error = level.ends_with("[ERROR") || level.ends_with("[FATAL") || level.ends_with("[CRITICAL");
    message.is_of_fabric_service = true;
    text = trim(after(after(text, thread_mark), "]"));
  } else if (text.starts_with("[ERROR]")) {
    message.is_error = true;
  } else if (contains(text, "] 0x0") && contains(text, " -> ")) {
    message.writer = Service::nvlsm;
  } else if (message.writer == Service::fabric_manager) {
    message.is_error = sounds_like_failure(text);
  }
  message.is_of_fabric_service |= message.writer.has_value();
}

bool read_fabric_manager_error(const RuleMatch& match, LogState& log) {
  return read_unknown_error(match, log, Service::fabric_manager);
}

bool read_imex_error(const RuleMatch& match, LogState& log) {
  return read_unknown_error(match, log, Service::imex);
}

}  // namespace topotriage
