#pragma once

#include <optional>
#include <vector>

#include "analyzer/rules/job/job_findings.h"

namespace topotriage {

// The name under which the job knows this host; nothing if it shows no such host.
std::optional<HostName> name_in_job(const HostName& host, const Job& job);

// Whether a machine made this finding of a line in the job's own output, as of CUDA error 802.
bool is_printed_by_job(const Finding& finding, const Job& job);

// The position, among the hosts' findings, of the one that explains this finding of the job. It must be on a
// host of the job, at the right time, and a row of causes must join the two; or it has the same code.
std::optional<size_t> find_cause_on_hosts(const JobFinding& effect, const std::vector<Finding>& of_hosts,
                                          const Job& job, const Rulebook& rulebook);

}  // namespace topotriage
