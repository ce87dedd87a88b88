#pragma once

#include <optional>

#include "parsers/facts/log_event.h"

namespace topotriage {

// Negative if `to` came first; nothing if the two share no clock. Both must be from one boot.
std::optional<double> seconds_between(const Moment& from, const Moment& to);

// The same by the wall clock alone, so across boots too. Without years, the shorter way round counts.
std::optional<double> wall_seconds_between(const Moment& from, const Moment& to);

// Whether `later` is known to follow `earlier`: by a clock, or else by its place in the same file.
bool comes_after(const Sighting& later, const Sighting& earlier);

}  // namespace topotriage
