#pragma once

#include <string>

#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

// The report that docs/report.md describes. Fields are only ever added.
std::string json_report(const Diagnosis& diagnosis);

}  // namespace topotriage
