#pragma once

#include <span>
#include <string_view>

#include "analyzer/rules/core/error_terms.h"
#include "analyzer/rules/core/incidents.h"

namespace topotriage {

// All that is known of one Xid. The name and the action are NVIDIA's; the class is model-labelled.
struct XidEntry {
  int code = 0;
  std::string_view name;
  ErrorClass error_class = ErrorClass::unused;
  ErrorAction action = ErrorAction::unstated;
  std::string_view meaning;    // empty for a number that people rarely meet
  Code finding;                // empty for a number with no finding of its own
  std::string_view procedure;  // for ErrorAction::procedure
};

// Sorted by code.
std::span<const XidEntry> xid_table();

// Null for a number that is not known.
const XidEntry* find_xid(int number);

// One sentence.
std::string_view xid_meaning(int number);

// The finding that an Xid belongs to. `variant` is what else its line says, such as "fatal".
Code finding_code_for_xid(int number, std::string_view variant);

LogEvents xids_for_finding(const Machine& machine, Code finding_code);

}  // namespace topotriage
