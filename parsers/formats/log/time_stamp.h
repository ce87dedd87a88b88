#pragma once

#include <string_view>

#include "parsers/facts/time.h"

namespace topotriage {

// Each reads a stamp at the start of `text` into `when` and drops it; or returns false and changes nothing.

// "2024-11-15T12:02:03,470068+00:00", "2026-05-21 08:21:00 UTC", "2025/11/25 13:58:49".
bool consume_iso_time(std::string_view& text, Moment& when);

// "Sep 23 18:37:03", with the month in any language, and with a year before or after the time.
bool consume_syslog_time(std::string_view& text, Moment& when);

// "[  123.456789]", "[ +0.000844]", "[Fri Apr  5 21:29:39 2024]", "[Feb25 13:59]", "[ T1946]", or an ISO
// time.
bool consume_bracketed_time(std::string_view& text, Moment& when);

}  // namespace topotriage
