#pragma once

#include <optional>

#include "parsers/facts/job_facts.h"
#include "parsers/rulebook/rule.h"

namespace topotriage {

// Nothing for an entry that a machine judges. A wording's own tier replaces that of its code.
inline std::optional<JobTier> job_tier_of(const Rule& rule) {
  if (rule.log != LogKind::job) {
    return std::nullopt;
  }
  for (auto group = rule.groups.rbegin(); group != rule.groups.rend(); ++group) {
    if (const std::optional<JobTier> tier = parse_term<JobTier>(*group)) {
      return tier;
    }
  }
  return std::nullopt;
}

}  // namespace topotriage
