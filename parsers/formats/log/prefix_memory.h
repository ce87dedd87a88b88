#pragma once

#include <string>

#include "parsers/formats/log/log_message.h"

namespace topotriage {

// In a storm many lines in a row have the same second, host and "kernel:", so that prefix is taken apart
// once.
class PrefixMemory {
 public:
  // As read_log_message().
  LogMessage read(const Line& line);

 private:
  std::string prefix_;
  LogMessage first_;  // its views are stale
  size_t host_column_ = 0;
};

}  // namespace topotriage
