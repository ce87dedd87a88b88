#pragma once

#include <string>

#include "analyzer/rules/diagnosis.h"

namespace topotriage {

// The report that docs/report.md describes. Fields are only ever added.
std::string json_report(const Diagnosis& diagnosis);

}  // namespace topotriage
