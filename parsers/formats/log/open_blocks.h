#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "parsers/formats/log/log_message.h"

namespace topotriage {

// The kernel's messages of many lines that one log is in the middle of. Other messages may interleave, and
// few have a last line.
struct OpenBlocks {
  static constexpr uint64_t longest_block = 200;

  struct CallTrace {
    size_t event = 0;  // the position of the one that its first line made
    uint64_t line = 0;
    Moment when;
    bool has_frames = false;
  };

  std::optional<CallTrace> trace;
  bool has_seen_trace = false;  // the start or the end of any

  std::optional<uint64_t> boot_record_line;  // "BERT: Error records from previous boot:"
  bool has_overflowed = false;               // by the last status word: errors were lost

  std::set<std::string, std::less<>> drives_in_reset;
  std::set<std::string, std::less<>> removable_disks;

  // The lines of this boot's records start with their number: "{3}[Hardware Error]".
  bool is_in_boot_record(const LogMessage& message) const {
    return boot_record_line && message.line.number - *boot_record_line <= longest_block &&
           message.text.starts_with('[');
  }
};

}  // namespace topotriage
