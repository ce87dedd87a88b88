#pragma once

#include <optional>
#include <string>

#include "analyzer/rules/job/failures.h"

namespace topotriage {

// "2 ranks are in BROADCAST and 6 in ALLREDUCE at collective 485.", if timeouts of one group show that.
std::optional<std::string> mismatch_among_timeouts(const Job& job);

}  // namespace topotriage
