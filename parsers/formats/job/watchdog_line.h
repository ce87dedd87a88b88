#pragma once

#include <string_view>
#include <vector>

#include "parsers/formats/job/job_prefix.h"
#include "parsers/rulebook/rule.h"

namespace topotriage {

// Adds the captures of a line of PyTorch's watchdog: `group`, `group_rank`, and either `sequence`,
// `operation`, `elements` and `waited_ms`, or `completed` and `state` (idle or busy). Every rank prints
// several, so they are taken apart with no pattern. A wrapped or cut line gives fewer.
void capture_watchdog_fields(const JobLine& parts, std::vector<Capture>& captures);

}  // namespace topotriage
