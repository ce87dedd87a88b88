#pragma once

#include <optional>
#include <string>

#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// Puts each example of the entry through the whole analyzer, bare and under each prefix of its log. The
// result says where the first one failed and why: "site.toml:12: ...".
std::optional<std::string> failed_example(const Rule& entry, const Rulebook& rulebook);

}  // namespace topotriage
