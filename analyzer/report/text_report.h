#pragma once

#include <string>

#include "analyzer/report/terminal.h"
#include "analyzer/rules/diagnosis.h"

namespace topotriage {

struct TextOptions {
  TerminalStyle style;
  bool is_verbose = false;
  std::string input_name;
};

std::string text_report(const Diagnosis& diagnosis, const TextOptions& options = {});

}  // namespace topotriage
