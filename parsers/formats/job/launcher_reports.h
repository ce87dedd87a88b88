#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "parsers/formats/job/job_recorder.h"

namespace topotriage {

// Reads the summary in which each host's torchrun lists its own failed ranks, one field on each line:
//   time      : 2024-07-26_10:59:45
//   host      : node95
//   rank      : 10 (local_rank: 2)
//   exitcode  : -6 (pid: 214033)
class TorchrunSummary {
 public:
  bool read(const JobLine& parts, const Line& line, JobRecorder& job);

 private:
  struct Entry {
    Moment when;
    std::string host;
    std::optional<int> rank;
    std::optional<int> local_rank;
    bool is_interleaved = false;  // with another host's, so its fields may be that one's
  };

  static void record(const Entry& entry, std::string_view status, const JobLine& parts, const Line& line,
                     JobRecorder& job);

  std::map<std::pair<std::string, int>, Entry> entries_;  // by the host and task in the prefix
};

// Of "-11", "139" or "Segmentation fault".
Event event_of_exit_status(std::string_view status);

// Learns from "srun: error: node7: tasks 0-2,5: ..." where those tasks ran.
void place_srun_tasks(std::string_view host, std::string_view tasks, JobRecorder& job);

}  // namespace topotriage
