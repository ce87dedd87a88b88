#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/origin.h"

namespace topotriage {

enum class JobOutcome { unknown, completed, failed };

constexpr std::string_view to_string(JobOutcome outcome) {
  return outcome == JobOutcome::failed      ? "failed"
         : outcome == JobOutcome::completed ? "completed"
                                            : "unknown";
}

// One line in the account of a job's end.
struct JobMoment {
  enum class Role { earlier, cause, noticed, teardown };

  Role role = Role::earlier;
  Moment when;
  std::string what;
  std::vector<HostName> hosts;
  size_t ranks = 0;
};

constexpr std::string_view to_string(JobMoment::Role role) {
  using Role = JobMoment::Role;
  return role == Role::earlier   ? "earlier"
         : role == Role::cause   ? "cause"
         : role == Role::noticed ? "noticed"
                                 : "teardown";
}

// What a report says of a job, beside its findings.
struct JobSummary {
  std::string id;
  JobOutcome outcome = JobOutcome::unknown;
  std::optional<int> ranks;
  std::vector<HostName> hosts;  // sorted
  bool shows_all_hosts = false;
  int restarts = 0;

  // The likeliest first; empty where the input does not show who.
  std::vector<HostName> suspects;
  std::vector<int> suspect_ranks;

  std::vector<JobMoment> account;
  bool has_machine = false;  // the input also shows some host itself
};

}  // namespace topotriage
