#pragma once

#include <vector>

#include "analyzer/rules/core/finding.h"
#include "analyzer/rules/core/job_summary.h"
#include "analyzer/rules/job/failures.h"

namespace topotriage {

// The end of a job in a few lines: what it got past, the first fault, who noticed, and the teardown.
// `cause_on_host` is what a host's own log gives as the first fault, or null.
std::vector<JobMoment> account_of_job(const Job& job, const std::vector<JobFailure>& survived,
                                      const std::vector<JobFailure>& failures, const Finding* cause_on_host);

}  // namespace topotriage
