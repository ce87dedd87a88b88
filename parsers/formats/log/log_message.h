#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "parsers/facts/terms.h"
#include "parsers/formats/text_parser.h"

namespace topotriage {

// A log line without its prefixes, and what they say. The views point into the line.
struct LogMessage {
  Line line;
  Moment when;
  std::string_view host;
  std::optional<int> rank;
  std::string_view tag;  // the program, if a prefix names it
  std::string_view text;
  uint64_t repeats = 1;  // syslog folds equal lines into "message repeated 5 times: [ ... ]"

  bool has_prefix = false;
  bool is_host_sure = false;  // "INFO main:" after a date looks like a host and a program too
  bool may_be_kernel = false;
  bool may_be_program = false;

  // Fabric Manager, IMEX or NVLSM wrote it. The first two share one file format, which names neither.
  bool is_of_fabric_service = false;
  std::optional<Service> writer;
  bool is_error = false;

  bool may_be_of(LogKind log) const {
    return log == LogKind::any || (log == LogKind::kernel ? may_be_kernel : may_be_program);
  }
};

LogMessage read_log_message(const Line& line);

// Whether the line is the kernel's by its looks alone.
bool looks_like_kernel(const LogMessage& message);

// "pcieport 0000:00:03.1: AER: ..." taken apart.
struct DeviceMessage {
  std::string_view driver;
  Address device;
  std::string_view text;
};

std::optional<DeviceMessage> split_device_message(std::string_view message);

}  // namespace topotriage
