#pragma once

#include <string_view>

#include "parsers/facts/time.h"

namespace topotriage {

// A log line taken apart. The views point into the line.
struct LogLine {
  Moment when;
  std::string_view host;
  std::string_view tag;  // "kernel", "nv-fabricmanager", "systemd": without the pid; empty if there is none
  std::string_view message;  // the whole line, trimmed, when it has no prefix
  bool has_prefix = false;
};

// Removes the prefixes of dmesg in all its time forms, /dev/kmsg, journalctl (short, short-iso,
// short-precise, short-monotonic, short-full), syslog with months in any language, RFC 5424, Talos, a bare
// "kernel:" or "name[pid]:", and a leading "[date time]". Fabric Manager's "[ERROR] [tid 7]" stays in the
// message.
LogLine split_log_prefix(std::string_view line);

// A quick test for the commonest prefixes, to keep listings' parsers away from long logs.
bool starts_with_time_stamp(std::string_view line);

}  // namespace topotriage
