#pragma once

#include <optional>

#include "analyzer/model/job/job.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// Takes what the inputs say of a job out of the facts; nothing if they say nothing. A fault of a machine that
// the job printed on a few hosts, such as CUDA error 802, goes back into those hosts' logs, to be judged with
// them.
std::optional<Job> take_job(Facts& facts, const Rulebook& rulebook);

// Whether anything but a job's files was recognized.
bool shows_a_machine(const Facts& facts);

}  // namespace topotriage
