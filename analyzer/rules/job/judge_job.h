#pragma once

#include "analyzer/model/job/job.h"
#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

// Adds the job to the diagnosis of its hosts: its findings, under theirs where those explain them, and its
// summary. What ended the job comes first. `has_machine` is false if the input shows nothing but the job.
void judge_job(const Job& job, bool has_machine, const Rulebook& rulebook, const Policy& policy,
               Diagnosis& diagnosis);

}  // namespace topotriage
