#pragma once

#include <vector>

#include "analyzer/model/job/job.h"

namespace topotriage {

// Adds what sacct and scontrol say of this job: its nodes, and its end as the event that its log would have.
// Where they list several jobs, it is the one that the log or its file names, else the last.
void add_slurm_records(const std::vector<SlurmRecord>& records, const Rulebook& rulebook, Job& job);

}  // namespace topotriage
