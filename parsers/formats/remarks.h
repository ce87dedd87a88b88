#pragma once

#include <string_view>

namespace topotriage {

// A value without what people and ticket systems put around it: "**Yes**", "Yes  <===", "Yes{code}" and
// "<b>Yes</b>" are all "Yes". A value that is itself in angle brackets, as "<inactive>" is, loses them.
std::string_view without_remarks(std::string_view value);

}  // namespace topotriage
