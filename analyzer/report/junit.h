#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

struct JunitCase {
  enum class Outcome { passed, failure, error, skipped };

  std::string name;
  Outcome outcome = Outcome::passed;
  std::string message;
  std::vector<std::string> details;  // lines
};

std::string junit_xml(const std::string& suite, const std::vector<JunitCase>& cases);

// A case for each check and each typed error. A check fails if it has a finding of `failing` severity or
// more.
std::string junit_report(const Diagnosis& diagnosis, std::optional<Severity> failing);

}  // namespace topotriage
