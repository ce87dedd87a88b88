#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "parsers/facts/address.h"
#include "parsers/facts/origin.h"
#include "parsers/facts/terms.h"

namespace topotriage {

struct Rule;

// Lines of an event that follow a long pause: the fault has come back.
struct Recurrence {
  Origin first;
  uint64_t count = 0;
};

inline constexpr std::chrono::hours pause_before_recurrence{1};
inline constexpr size_t most_recurrences = 32;

// All the lines of one kind about one device in one stretch of one log, reduced to a count.
struct LogEvent {
  Event kind;
  const Rule* rule = nullptr;  // its entry, which lasts as long as the rulebook
  std::optional<Address> device;
  std::optional<int> code;  // the Xid or SXid number, the mlx5 syndrome, ...
  std::string variant;      // what else tells events of one kind apart, such as "fatal"

  std::string section;  // the heading or command above the log, when one file holds several
  int stretch = 0;      // counts up through one file: a new one starts at each section and each boot
  int boot = 0;         // set by the timeline: 0 is the latest boot, -1 the one before

  uint64_t count = 0;
  Origin first;
  Origin last;
  std::map<std::string, std::string> details;  // fields of the first line, such as "process" or "link"
  std::vector<Recurrence> recurrences;         // their lines are part of `count`
};

}  // namespace topotriage
