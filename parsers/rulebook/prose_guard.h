#pragma once

#include <string_view>

#include "parsers/rulebook/rule.h"

// People quote messages in their own sentences: "it never says Successfully configured".
namespace topotriage {

// A kernel's messages are told from prose by their drivers' names and addresses.
inline bool needs_prose_guard(const Rule& rule) {
  return !rule.anywhere && rule.log != LogKind::kernel;
}

// A message follows nothing, or a prefix such as "host:", "[ERROR]", "pod |", "msg=" or a time. In prose a
// word comes before it.
bool is_message_start(std::string_view lead);

}  // namespace topotriage
