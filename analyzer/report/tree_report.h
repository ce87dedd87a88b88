#pragma once

#include <string>

#include "analyzer/report/text_report.h"

namespace topotriage {

// The picture of the machine, for a terminal.
std::string tree_report(const Diagnosis& diagnosis, const TextOptions& options = {});

}  // namespace topotriage
