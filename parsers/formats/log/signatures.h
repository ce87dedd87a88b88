#pragma once

#include <string_view>
#include <vector>

#include "parsers/formats/log/kernel_log_state.h"
#include "parsers/formats/log/readers.h"

namespace topotriage {

// One kind of kernel message.
struct Signature {
  std::string_view kind;  // of its events; empty if it only tells of the host or adds to another line
  std::string_view cue;   // a literal in every such line, and rare in a quiet journal

  // Empty for the messages that come in storms: their reader takes the line apart by itself.
  std::string_view pattern;

  // Names for the pattern's groups. "device", "code" (hex after 0x) and "variant" tell events apart, and
  // the others become details.
  std::vector<std::string_view> fields;

  std::string_view sample;  // a test runs it
  SignatureReader read = read_event;
};

const std::vector<Signature>& kernel_signatures();

}  // namespace topotriage
