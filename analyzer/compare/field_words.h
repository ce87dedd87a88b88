#pragma once

#include <string>
#include <string_view>

namespace topotriage {

// A snapshot's value as people say it: "x8" for a link_width of "8", "no" for "false".
std::string value_in_words(std::string_view field, const std::string& value);

// "link width" for "link_width".
std::string field_in_words(std::string_view field);

}  // namespace topotriage
