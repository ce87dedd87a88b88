#pragma once

#include <cstdint>
#include <string_view>

#include "parsers/facts/input_error.h"

namespace topotriage {

// A bound on the work that one input can cause, and the flag that raises it.
struct Limit {
  std::string_view flag;
  std::string_view unit;
  uint64_t value = 0;

  InputError exceeded_in(std::string_view source) const;
};

struct Limits {
  Limit nesting{"max-nesting", "layers of archives and compression", 8};
  Limit members{"max-members", "files in one input", 2'000'000};
  Limit line_bytes{"max-line-bytes", "bytes in one line", 4 << 20};
  Limit expansion{"max-expansion", "times its size when unpacked", 2'000};
  Limit events{"max-events", "distinct log events", 10'000};
  Limit hosts{"max-hosts", "hosts in one file", 20'000};
  Limit records{"max-records", "device records", 100'000};
};

}  // namespace topotriage
