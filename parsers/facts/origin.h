#pragma once

#include <optional>
#include <string>

#include "parsers/facts/evidence.h"
#include "parsers/facts/time.h"

namespace topotriage {

// As the input spells it: a short name, an FQDN or an address. Empty when the input names none.
using HostName = std::string;

// Who logged a line, when, and where in the input it is.
struct Origin {
  HostName host;
  std::optional<int> rank;
  Moment when;
  Evidence evidence;
};

// Whether `later` is known to follow `earlier` in one boot: by a clock, or else by its place in one file.
inline bool comes_after(const Origin& later, const Origin& earlier) {
  const double seconds = seconds_between(earlier.when, later.when).value_or(0);
  if (seconds != 0) {
    return seconds > 0;
  }
  return later.evidence.source == earlier.evidence.source && later.evidence.line > earlier.evidence.line;
}

}  // namespace topotriage
