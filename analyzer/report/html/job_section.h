#pragma once

#include "analyzer/report/html/markup.h"
#include "analyzer/rules/core/diagnosis.h"

// The parts of the page that are about a job. All are empty without one.
namespace topotriage {

// What, where, whom to blame and what to do.
Markup html_job_answers(const Diagnosis& diagnosis);

// One cell for each host, marked by its part in the job's end.
Markup html_job_grid(const Diagnosis& diagnosis);

Markup html_job_timeline(const Diagnosis& diagnosis);

}  // namespace topotriage
