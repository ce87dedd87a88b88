#pragma once

#include "parsers/facts/probe_facts.h"

namespace topotriage {

// By file and line, so that the order of the inputs does not change a report.
ProbeFacts sorted_probes(ProbeFacts probes);

}  // namespace topotriage
