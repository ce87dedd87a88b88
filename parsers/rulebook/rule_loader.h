#pragma once

#include <memory>
#include <vector>

#include "parsers/rulebook/rule_table.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// Both throw Failure, with the file and line, at the first mistake.

// A code's area is the folder of the file that defines it.
std::shared_ptr<const Rulebook> load_builtin_rules(const std::vector<RuleFile>& files);

// The entries of `builtin`, which must outlive the result, and then the site's.
std::shared_ptr<const Rulebook> load_site_rules(const Rulebook& builtin, const std::vector<RuleFile>& files);

}  // namespace topotriage
