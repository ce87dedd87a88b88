#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "parsers/formats/text_parser.h"

namespace topotriage {

// A line that may be the kernel's, without its prefix.
struct KernelLine {
  Line line;
  Moment when;
  std::string_view host;
  std::string_view message;
  uint64_t repeats = 1;  // syslog folds equal lines into "message repeated 5 times: [ ... ]"
};

// Nothing if the prefix names another program, which at most quotes the kernel.
std::optional<KernelLine> read_kernel_line(const Line& line);

// Whether the line is the kernel's by its looks alone.
bool looks_like_kernel(const KernelLine& line);

// "pcieport 0000:00:03.1: AER: ..." taken apart.
struct DeviceMessage {
  std::string_view driver;
  Address device;
  std::string_view text;
};

std::optional<DeviceMessage> split_device_message(std::string_view message);

}  // namespace topotriage
