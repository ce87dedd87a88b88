#pragma once

#include "analyzer/report/html/markup.h"
#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

// The logs' events in order, each with the mark of the finding that it belongs to; empty if there are none.
Markup html_timeline(const Diagnosis& diagnosis);

}  // namespace topotriage
