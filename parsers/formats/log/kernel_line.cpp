#include "parsers/formats/log/kernel_line.h"

#include "parsers/facts/text.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// Where a paste has lost "kernel:", the first word of the message passes for a program's name.
bool is_driver_name(std::string_view tag) {
  return tag == "NVRM" || tag == "DMAR" || tag == "AMD-Vi" || tag == "nvidia" || tag == "nvidia_peermem" ||
         tag.starts_with("nvidia-nvswitch");
}

void unfold_repeats(KernelLine& line) {
  std::string_view rest = line.message;
  if (!consume(rest, "message repeated ")) {
    return;
  }
  const auto repeats = parse_integer<uint32_t>(consume_while(rest, is_digit));
  if (repeats && *repeats > 0 && consume(rest, " times: [") && rest.ends_with(']')) {
    line.repeats = *repeats;
    line.message = trim(rest.substr(0, rest.size() - 1));
  }
}

}  // namespace

std::optional<KernelLine> read_kernel_line(const Line& line) {
  const LogLine parts = split_log_prefix(line.text);
  KernelLine result{.line = line, .when = parts.when, .host = parts.host, .message = parts.message};
  if (!parts.tag.empty() && parts.tag != "kernel" && parts.tag != "dmesg") {
    if (!is_driver_name(parts.tag)) {
      return std::nullopt;
    }
    result.message = {parts.tag.data(), parts.message.data() + parts.message.size()};
  }
  unfold_repeats(result);
  return result;
}

bool looks_like_kernel(const KernelLine& line) {
  // Xorg also logs seconds in brackets, but with three decimals.
  static const Pattern kernel_prefix(
      R"(^\s*(?:<\d+>)?\[ *\+?\d+\.\d{6}\]|^\s*\[[A-Za-z]{3} [A-Za-z]{3} +\d+ [\d:]{8} \d{4}\])"
      R"(|^\s*\d{4}-\d\d-\d\dT[\d:]{8},\d{6}|^\s*\d+,\d+,\d+,[-c+])"
      R"(|\bkern *:|\bkernel: )");
  const std::string_view message = line.message;
  const std::string_view text = line.line.text;
  return message.starts_with("NVRM: ") || message.starts_with("nvidia-nvswitch") ||
         message.starts_with("mlx5_core 0") || message.starts_with("pcieport 0") ||
         (message.size() < trim(text).size() && kernel_prefix.matches(text));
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
