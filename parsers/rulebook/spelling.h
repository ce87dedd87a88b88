#pragma once

#include <span>
#include <string>
#include <string_view>

namespace topotriage {

// "; did you mean 'severity'?" if a known word is near. Else the known words if they are few, else nothing.
std::string suggest_spelling(std::string_view word, std::span<const std::string_view> known);

}  // namespace topotriage
