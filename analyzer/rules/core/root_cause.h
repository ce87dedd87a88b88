#pragma once

#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/finding.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// Joins what several sources say of one fault, sets `caused_by`, and puts the likeliest root cause first.
// A consequence never comes before its cause.
std::vector<Finding> order_by_cause(const Machine& machine, const Rulebook& rulebook,
                                    std::vector<Finding> findings);

// Each of these roots, followed at once by all that it led to.
std::vector<Finding> in_order_of_roots(std::vector<Finding> findings, const std::vector<size_t>& roots);

}  // namespace topotriage
