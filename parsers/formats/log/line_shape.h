#pragma once

#include <string>
#include <string_view>

namespace topotriage {

// The first words of a message without those that hold a digit, so that repeats of one error are alike.
std::string shape_of_line(std::string_view text);

}  // namespace topotriage
