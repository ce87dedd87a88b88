#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/log_event.h"

namespace topotriage {

// How near a line of a job is to the cause of its end, the nearest first. Each is a group in the rule files.
enum class JobTier {
  hardware,
  setup,
  program,
  crash,
  scheduler,
  path,
  waiting,
  vague,
  peer,
  exit,
  teardown,
  note,
};

constexpr auto names_of(JobTier /*term*/) {
  return std::to_array<std::string_view>({"job-hardware", "job-setup", "job-program", "job-crash",
                                          "job-scheduler", "job-path", "job-waiting", "job-vague", "job-peer",
                                          "job-exit", "job-teardown", "job-note"});
}

// The first line of an event from one process, or about it where a launcher reports. Any part may be unknown.
struct Printer {
  HostName host;
  std::optional<int> rank;  // in the whole job
  std::optional<int> local_rank;
  std::optional<int> task;        // of srun or mpirun: one rank, or a whole host under torchrun
  std::optional<int> group_rank;  // in the process group that the line is about
  std::optional<int> cuda_device;
  std::optional<int> process;
  HostName peer;  // whom it complains of
  Moment when;
  uint64_t line = 0;
  uint64_t lines = 1;
  std::string text;  // empty for all but the first few of a crowd
};

// All the lines of one kind in one file, from whichever ranks.
struct JobEvent {
  LogEvent lines;
  std::optional<JobTier> tier;  // none for an entry of another subject, which a machine judges
  std::vector<Printer> printers;
  bool is_survived = false;  // more steps followed, or another attempt
};

struct RankPlace {
  HostName host;
  std::optional<int> cuda_device;
  std::optional<Address> gpu;
  std::optional<int> process;
};

// What NCCL says of one host as it starts.
struct NcclHost {
  std::set<std::string> addresses;
  Fact<std::string> network;           // "IB", "Socket", "AWS Libfabric"
  Fact<std::string> socket_interface;  // that it would send over
  Fact<std::vector<std::string>> adapters;
  Fact<std::string> version;
  Fact<std::string> cuda_driver;
  std::map<std::string, Evidence> adapters_without_gdr;
  std::optional<Evidence> channel_by_shared_memory;
  bool has_channel_by_p2p = false;
  bool has_channel_by_network = false;
  bool has_channel_by_gdr = false;
};

// One run of nccl-tests. Bandwidths are in GB/s.
struct BenchmarkRun {
  struct Row {
    uint64_t bytes = 0;
    double algorithm_bandwidth = 0;
    double bus_bandwidth = 0;
    bool reduces = false;
    uint64_t wrong_values = 0;
    Evidence evidence;
  };

  std::string test;  // "all_reduce_perf"; only new versions say
  int ranks = 0;     // by the list of devices, which may be cut
  int ranks_listed = 0;
  std::set<HostName> hosts;
  std::string gpu_name;
  std::vector<Row> rows;  // of 16 MiB or more, or with wrong values
  Fact<uint64_t> values_out_of_bounds;
  bool has_checked_values = false;
  bool is_finished = false;
};

// A row of sacct, or what scontrol shows of a job.
struct SlurmRecord {
  std::string job;
  std::string step;  // empty for the job itself
  std::string state;
  std::string exit_code;
  std::string nodes;  // as a hostlist
  HostName failed_node;
  Moment end;
  Evidence evidence;
};

// Nodes that Slurm has taken out of service.
struct DrainedNodes {
  std::string nodes;  // as a hostlist
  std::string reason;
  Moment since;
  Evidence evidence;
};

// What one file says of a job.
struct JobLog {
  std::string source;
  bool is_output = false;  // of the job or its launcher, and not only a listing about it
  std::vector<JobEvent> events;
  std::map<HostName, NcclHost, std::less<>> hosts;  // "" for lines that have lost their prefix

  // The largest communicator. It is mixed if several of that size number their ranks each from 0.
  int communicator_size = 0;
  std::map<int, RankPlace> communicator;
  bool is_communicator_mixed = false;
  int communicators_destroyed = 0;
  int nodes_in_communicator = 0;
  bool has_nccl_failed = false;  // an error was passed up through NCCL's calls

  // From lines with two labels, and from launchers' reports.
  std::map<int, HostName> rank_hosts;
  std::map<int, HostName> task_hosts;
  std::map<int, int> rank_tasks;

  uint64_t steps = 0;
  std::optional<Origin> last_step;
  int restarts = 0;

  std::vector<BenchmarkRun> benchmarks;
  std::vector<SlurmRecord> slurm_records;
  std::vector<DrainedNodes> drained_nodes;

  std::set<size_t> entries_read;  // positions in the rulebook
};

}  // namespace topotriage
