#pragma once

#include <string>
#include <vector>

#include "analyzer/rules/core/diagnosis.h"

// The tables that the text, Markdown and HTML reports share.

namespace topotriage {

// A header and the rows below it; empty when there is nothing to show. The cells are not yet escaped.
using Table = std::vector<std::vector<std::string>>;

Table complex_table(const Machine& machine);
Table board_table(const Machine& machine);

// GPUs that agree share a row.
Table fabric_table(const Machine& machine);

Table timeline_table(const Machine& machine);
Table check_table(const Diagnosis& diagnosis);

}  // namespace topotriage
