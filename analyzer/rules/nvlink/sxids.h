#pragma once

#include <span>
#include <string_view>

#include "analyzer/rules/core/error_terms.h"

namespace topotriage {

// All that is known of one SXid. The name and the action are NVIDIA's; the class is model-labelled.
struct SxidEntry {
  int code = 0;
  std::string_view name;  // without NVSWITCH_ERR_HW_
  ErrorClass error_class = ErrorClass::unused;
  Fatality fatality = Fatality::unknown;
  ErrorAction action = ErrorAction::unstated;
  std::string_view meaning;  // empty for a number that people rarely meet
};

// Sorted by code.
std::span<const SxidEntry> sxid_table();

// Null for a number that is not known.
const SxidEntry* find_sxid(int number);

// One sentence.
std::string_view sxid_meaning(int number);

}  // namespace topotriage
