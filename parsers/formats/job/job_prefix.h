#pragma once

#include <optional>
#include <string_view>

#include "parsers/facts/time.h"

namespace topotriage {

enum class NcclLevel { none, info, warn };

// A line of a job's output without its prefixes, and what they say. The views point into the line.
struct JobLine {
  std::string_view text;  // after NCCL's prefix it still starts with the level, or with the source file
  std::string_view host;
  std::optional<int> rank;  // in the whole job
  std::optional<int> local_rank;
  std::optional<int> task;
  bool is_task_a_rank = false;  // as under mpirun
  std::optional<int> process;
  std::optional<int> cuda_device;
  Moment when;

  NcclLevel nccl_level = NcclLevel::none;
  bool has_prefix = false;

  // A prefix that only a job's own libraries write, so the rest is no listing and no machine's log.
  bool is_from_library = false;
};

// Takes off, in whatever order they stack, the prefixes of NCCL, PyTorch, torchrun, srun, MPI, pdsh, Ray,
// vLLM, SGLang and kubectl, and time stamps.
JobLine split_job_prefix(std::string_view line);

// Ranks write into each other's lines. This is where the last prefix before `end` begins; 0 if that is the
// line's own.
size_t start_of_spliced_line(std::string_view text, size_t end);

// Reads "host: " as pdsh writes it. In a paste "rank3: " is what Markdown has left of "[rank3]: ".
void take_host_label(std::string_view label, JobLine& line);

}  // namespace topotriage
