#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/rules/core/finding_builder.h"
#include "analyzer/rules/job/culprit.h"

namespace topotriage {

// A finding of the job, before it is joined to those of its hosts.
struct JobFinding {
  Finding finding;  // `caused_by` is a position among the job's
  Culprit culprit;
  std::optional<JobTier> tier;  // of a failure of the last attempt
  Moment start;                 // of the trouble, which a timeout reports long after
  std::set<HostName> printers;
};

using JobFindings = std::vector<JobFinding>;

// Starts one as its entry says, with no message. The builder lasts until the next is added.
FindingBuilder add_job_finding(const Rule& entry, JobFindings& findings);

// What ended the last attempt, the cause first.
void find_job_failures(const Job& job, const std::vector<JobFailure>& failures, const Rulebook& rulebook,
                       JobFindings& findings);

// What the job got past: a warning at most.
void find_survived_failures(const Job& job, const std::vector<JobFailure>& survived, const Rulebook& rulebook,
                            JobFindings& findings);

// Sockets in place of RDMA, GPUDirect off, P2P off, and hosts that differ from the rest.
void find_slow_transports(const Job& job, const Rulebook& rulebook, const std::set<HostName>& hosts_with_rdma,
                          JobFindings& findings);

// Wrong values and low bandwidth in nccl-tests. False if no run could be held to a known figure.
bool find_benchmark_faults(const Job& job, const Rulebook& rulebook, JobFindings& findings);

// Nodes that Slurm has taken out of service, a hang that two RAS reports show, and errors that no entry
// knows.
void find_states_of_job(const Job& job, const Rulebook& rulebook, JobFindings& findings);

}  // namespace topotriage
