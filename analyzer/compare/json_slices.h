#pragma once

#include <map>
#include <string_view>
#include <vector>

// Finds the top-level parts of a JSON text without parsing them. Parsing is most of the cost of reading a
// saved report, of which a fleet needs half; and a large fleet's JSON fits in memory only machine by machine.
// Both throw Failure if the text is cut short, goes on after its end, or nests too deeply to parse safely.

namespace topotriage {

using JsonMembers = std::map<std::string_view, std::string_view>;

JsonMembers json_members(std::string_view object);
std::vector<std::string_view> json_items(std::string_view array);

}  // namespace topotriage
