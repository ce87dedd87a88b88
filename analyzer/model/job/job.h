#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/job_facts.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// All files about one job, joined. Each host has one name, and each printer has its host where any file shows
// it.
struct Job {
  std::string id;  // Slurm's; empty if no line has it
  std::set<std::string> output_sources;
  bool is_shown = false;  // false if there is only a listing of nodes

  std::set<HostName> hosts;
  bool shows_all_hosts = false;
  std::optional<int> ranks;
  std::map<int, RankPlace> places;  // by rank in the whole job

  std::vector<JobEvent> events;  // by file, then by line
  std::map<HostName, NcclHost> nccl;
  bool spans_hosts = false;
  bool has_nccl_failed = false;

  std::optional<Origin> last_step;
  int restarts = 0;
  bool has_finished = false;  // a line says so; a failure may still have followed

  std::vector<BenchmarkRun> benchmarks;
  std::vector<DrainedNodes> drained_nodes;

  // Those of the last attempt.
  std::vector<const JobEvent*> events_of(Event kind) const;

  // Empty if it is not known.
  HostName host_of_rank(int rank) const;

  std::optional<Address> gpu_of(const Printer& printer) const;
};

// `hosts_of_files` are the hosts that files are named after.
Job build_job(std::vector<JobLog> logs, const std::map<std::string, HostName>& hosts_of_files,
              const Rulebook& rulebook);

// Empty if the event's first line did not have it.
std::string_view job_detail(const JobEvent& event, const std::string& name);

// When the trouble that the event reports began: a timeout is printed long after.
Moment start_of_trouble(const JobEvent& event);

}  // namespace topotriage
