#pragma once

#include <functional>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

// The findings that entries make with no C++, and what a code's checks can do with them afterwards.
namespace topotriage {

// One finding for each code, reason and part. Its gravest wording speaks for it. What is over is an info, and
// is reported only if nothing of its code still holds.
void add_log_findings(const Machine& machine, VerdictsByCode& all);

// For a code that `watches` something: silence in a whole kernel log of this boot is a pass.
void judge_silence(const Machine& machine, Verdicts& out);

// The first such finding that is not history; null if there is none.
Finding* standing_log_finding(Verdicts& out);

// Takes back those that what the machine is makes wrong; with no test, all of them.
void withdraw_log_findings(Verdicts& out, const std::function<bool(const Finding&)>& is_wrong = {});

// For a new message. The rest stays until the builder replaces it.
FindingBuilder reword(Finding& finding);

}  // namespace topotriage
