#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "parsers/facts/log_event.h"

// The subcodes of Xid 144 to 150, which NVLink 5 GPUs raise.
namespace topotriage {

struct Nvlink5Advice {
  int xid = 0;
  std::string_view unit;      // as the log's name for it starts
  std::vector<int> subcodes;  // bits 20 to 25 of the first word in brackets; empty for any
  uint32_t status_bits = 0;   // of the second word; 0 for any
  std::string_view advice;
};

// The cases in which NVIDIA's catalog says more than "reset if fatal, otherwise carry on".
const std::vector<Nvlink5Advice>& nvlink5_advice_table();

std::optional<int> nvlink5_subcode(const LogEvent& event);

// Empty if the catalog has nothing to add.
std::string_view nvlink5_advice(const LogEvent& event);

}  // namespace topotriage
