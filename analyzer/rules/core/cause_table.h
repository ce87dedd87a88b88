#pragma once

#include <string_view>
#include <vector>

#include "analyzer/rules/core/finding.h"

namespace topotriage {

// Where an effect's devices must be. A finding that names no device fits any reach.
enum class Reach {
  same_card,
  same_path,  // the same card, or a port above or a device below it
  below,      // strictly below the cause
  anywhere,
};

// How long before the cause's first line, and after its last, the effect may start. It applies only when logs
// show both; a finding about the present state goes with any other of the latest boot.
struct Timing {
  double before = 0;
  double after = 0;
};

struct CauseRule {
  std::vector<std::string_view> causes;
  std::vector<std::string_view> effects;
  Reach reach = Reach::anywhere;
  Timing timing;
  Severity least_severity = Severity::info;  // of the cause
};

// The first row that fits gives a finding its cause, so nearer causes come first.
const std::vector<CauseRule>& cause_table();

// A finding's name in the table: its code, but "xid-45" for the clean-up that follows other errors.
std::string_view name_in_cause_table(const Finding& finding);

// Among root causes of one severity, the lower number is the graver.
size_t gravity_rank(std::string_view code);

}  // namespace topotriage
