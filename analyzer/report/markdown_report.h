#pragma once

#include <string>

#include "analyzer/report/tables.h"
#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

// A reply to paste into a ticket: what is wrong, the evidence, what to do and what to send next.
std::string markdown_report(const Diagnosis& diagnosis);

std::string markdown_table(const Table& table);

}  // namespace topotriage
