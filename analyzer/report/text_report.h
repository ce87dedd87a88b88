#pragma once

#include <string>

#include "analyzer/report/terminal.h"
#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

struct TextOptions {
  TerminalStyle style;
  bool is_verbose = false;
  std::string input_name;
};

std::string text_report(const Diagnosis& diagnosis, const TextOptions& options = {});

// The first two lines: the machine and the verdict.
void write_headline(const Diagnosis& diagnosis, const std::string& input_name, Terminal& out);

Tone tone_of(Severity severity);

}  // namespace topotriage
