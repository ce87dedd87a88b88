#pragma once

#include <string>

#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

// One file that works offline: the verdict, the causes, the picture, the matrix and the timeline.
std::string html_report(const Diagnosis& diagnosis, const std::string& input_name = {});

}  // namespace topotriage
