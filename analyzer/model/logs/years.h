#pragma once

#include <vector>

#include "parsers/facts/kernel_facts.h"

namespace topotriage {

// Gives syslog's dates the year that the input shows: that of a dated line of the same days, else the last
// one before the capture was taken, else that of a dated line in the same file. Today's date plays no part.
void fill_in_years(LogFacts& logs, const std::vector<Seen<Moment>>& capture_times);

}  // namespace topotriage
