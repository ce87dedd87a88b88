#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "parsers/facts/log_event.h"

namespace topotriage {

// Says which events of one host a later one has turned into history, by their entries' `cleared_by`.
class Recoveries {
 public:
  // It points into `events`.
  explicit Recoveries(const std::vector<LogEvent>& events);

  // Unknown order clears nothing.
  bool clear(const LogEvent& event) const;

 private:
  std::multimap<std::string_view, const LogEvent*> by_name_;  // of the event, and of its code
};

}  // namespace topotriage
