#pragma once

#include <string>
#include <vector>

#include "parsers/rulebook/rulebook.h"
#include "tools/cli/command.h"

namespace topotriage {

// --rules.
Options rules_options();

// The built-in rules and those of these files, whose examples have passed. It lasts until the program ends,
// since every diagnosis points into it. Throws Failure.
const Rulebook& rulebook_with(const std::vector<std::string>& paths);

const Rulebook& rulebook_given(const Arguments& arguments);

}  // namespace topotriage
