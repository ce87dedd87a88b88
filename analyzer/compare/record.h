#pragma once

#include <string>
#include <string_view>
#include <vector>

// The recorded result of `regress`. It holds what matters of a report and none of its wording, so that a new
// release does not change it.

namespace topotriage {

// The text of expected.json for a JSON report. Throws Failure if that is malformed.
std::string record_of_report(std::string_view report);

// Lines that start with "-" for what only `expected` has, and with "+" for what only `actual` has. Only the
// keys of `expected` count, so that an older record holds when later ones have more. Throws Failure if
// `expected` is not a record.
std::vector<std::string> compare_records(std::string_view expected, std::string_view actual);

}  // namespace topotriage
