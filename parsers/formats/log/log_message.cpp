#include "parsers/formats/log/log_message.h"

#include "parsers/facts/text.h"
#include "parsers/formats/log/fabric_services.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// Where a paste has lost "kernel:", the first word of the message passes for a program's name.
bool is_driver_name(std::string_view tag) {
  return tag == "NVRM" || tag == "DMAR" || tag == "AMD-Vi" || tag == "nvidia" || tag == "nvidia_peermem" ||
         tag.starts_with("nvidia-nvswitch");
}

void unfold_repeats(LogMessage& message) {
  std::string_view rest = message.text;
  if (!consume(rest, "message repeated ")) {
    return;
  }
  const auto repeats = parse_integer<uint32_t>(consume_while(rest, is_digit));
  if (repeats && *repeats > 0 && consume(rest, " times: [") && rest.ends_with(']')) {
    message.repeats = *repeats;
    message.text = trim(rest.substr(0, rest.size() - 1));
  }
}

// Only a system log has a date with no year, or a tag that is followed by a pid or by more fields.
bool is_system_log_prefix(const LogLine& parts, std::string_view line) {
  const size_t after_tag = static_cast<size_t>(parts.tag.data() - line.data()) + parts.tag.size();
  return (parts.when.local && !parts.when.has_year) || !line.substr(after_tag).starts_with(':');
}

}  // namespace

LogMessage read_log_message(const Line& line) {
  const LogLine parts = split_log_prefix(line.text);
  LogMessage message{.line = line,
                     .when = parts.when,
                     .host = parts.host,
                     .tag = parts.tag,
                     .text = parts.message,
                     .has_prefix = parts.has_prefix};
  const bool is_kernel = parts.tag == "kernel";
  const bool is_driver = !is_kernel && is_driver_name(parts.tag);
  if (is_driver) {
    message.text = {parts.tag.data(), parts.message.data() + parts.message.size()};
  }
  unfold_repeats(message);
  message.may_be_kernel = is_kernel || is_driver || parts.tag.empty() || parts.tag == "dmesg";
  message.may_be_program = !is_kernel && !contains(message.text, "NVRM:");
  if (message.may_be_program) {
    read_fabric_service_prefix(message);
  }
  message.is_host_sure = !parts.host.empty() && !parts.tag.empty() &&
                         (is_kernel || message.writer || is_system_log_prefix(parts, line.text));
  return message;
}

bool looks_like_kernel(const LogMessage& message) {
  // Xorg also logs seconds in brackets, but with three decimals.
  static const Pattern kernel_prefix(
      R"(^\s*(?:<\d+>)?\[ *\+?\d+\.\d{6}\]|^\s*\[[A-Za-z]{3} [A-Za-z]{3} +\d+ [\d:]{8} \d{4}\])"
      R"(|^\s*\d{4}-\d\d-\d\dT[\d:]{8},\d{6}|^\s*\d+,\d+,\d+,[-c+])"
      R"(|\bkern *:|\bkernel: )");
  const std::string_view text = message.text;
  if (!message.may_be_kernel) {
    return false;
  }
  return message.tag == "kernel" || text.starts_with("NVRM: ") || text.starts_with("nvidia-nvswitch") ||
         text.starts_with("mlx5_core 0") || text.starts_with("pcieport 0") ||
         (message.has_prefix && kernel_prefix.matches(message.line.text));
}

std::optional<DeviceMessage> split_device_message(std::string_view message) {
  // Some words may come first, left over from a prefix that is not known.
  constexpr int most_words_before = 8;
  std::string_view driver;
  for (int word_count = 0; word_count <= most_words_before; ++word_count) {
    const size_t space = message.find(' ');
    if (space == std::string_view::npos) {
      break;
    }
    const std::string_view word = message.substr(0, space);
    message = trim_left(message.substr(space));
    if (word.ends_with(':')) {
      if (const auto device = parse_address(word.substr(0, word.size() - 1))) {
        return DeviceMessage{driver, *device, message};
      }
    }
    driver = word;
  }
  return std::nullopt;
}

}  // namespace topotriage
