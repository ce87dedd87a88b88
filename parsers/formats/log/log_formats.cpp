#include "parsers/formats/log/log_formats.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

using FormatsByLinesAbove = std::array<Format, 3>;

FormatsByLinesAbove log_formats_named(std::string_view name, LineLayout layout) {
  return {Format{.name = name, .for_redact = {.layout = layout}},
          Format{.name = name, .for_redact = {.lines_above = 1}},
          Format{.name = name, .for_redact = {.lines_above = 2}}};
}

const FormatsByLinesAbove& log_formats_of(const LogMessage& message, const Rule* rule) {
  static const auto kernel = log_formats_named("kernel log", LineLayout::text);
  static const auto quiet_kernel = log_formats_named("kernel log", LineLayout::kernel_log);
  static const auto fabric = log_formats_named("fabric service log", LineLayout::text);
  static const auto service = log_formats_named("service log", LineLayout::text);
  static const auto job = log_formats_named("job log", LineLayout::text);
  if (message.is_of_fabric_service ||
      (rule != nullptr && rule->log != LogKind::kernel && contains(rule->file, "/fabric/"))) {
    return fabric;
  }
  if (rule == nullptr) {
    return quiet_kernel;
  }
  if (rule->log == LogKind::kernel || message.tag == "kernel") {
    return kernel;
  }
  return rule->log == LogKind::job ? job : service;
}

}  // namespace

const Format& install_log_format() {
  static const Format format{.name = "installation log"};
  return format;
}

const Format& log_format_of(const LogMessage& message, const Rule* rule, uint64_t lines_above) {
  const FormatsByLinesAbove& formats = log_formats_of(message, rule);
  return formats[std::min<uint64_t>(lines_above, formats.size() - 1)];
}

}  // namespace topotriage
