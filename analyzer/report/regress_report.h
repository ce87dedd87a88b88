#pragma once

#include <string>
#include <vector>

#include "analyzer/report/terminal.h"

namespace topotriage {

struct RegressCase {
  enum class Outcome { same, changed, unrecorded, updated, error };

  std::string name;
  Outcome outcome = Outcome::same;
  std::vector<std::string> details;  // the difference, or the error

  bool has_failed() const { return outcome != Outcome::same && outcome != Outcome::updated; }
};

std::string regress_text(const std::vector<RegressCase>& cases, TerminalStyle style);
std::string regress_json(const std::vector<RegressCase>& cases);
std::string regress_junit(const std::vector<RegressCase>& cases);

}  // namespace topotriage
