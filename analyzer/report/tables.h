#pragma once

#include <string>
#include <vector>

#include "analyzer/rules/core/diagnosis.h"

// The tables that the text, Markdown and HTML reports share.

namespace topotriage {

// A header and the rows below it; empty when there is nothing to show. The cells are not yet escaped.
using Table = std::vector<std::vector<std::string>>;

// Takes out the columns that have only a header.
void drop_empty_columns(Table& table);

Table complex_table(const Machine& machine);

// Boards of one model that show no serial share a row.
Table board_table(const Machine& machine);

// GPUs that agree share a row.
Table fabric_table(const Machine& machine);

Table timeline_table(const Machine& machine);
Table check_table(const Diagnosis& diagnosis);

}  // namespace topotriage
