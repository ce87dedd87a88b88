#pragma once

#include "analyzer/model/job/job.h"
#include "analyzer/rules/core/diagnosis.h"
#include "analyzer/rules/job/job_findings.h"

namespace topotriage {

// Counts the job's checks as passed, failed or skipped, and asks for what the skipped ones lack. `has_figure`
// says whether a benchmark's bandwidth could be compared with what its hardware should reach.
void tally_job_checks(const Job& job, const JobFindings& findings, const JobSummary& summary, bool has_figure,
                      Diagnosis& diagnosis);

}  // namespace topotriage
