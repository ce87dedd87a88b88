#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/generator/generate.h"

// Builds the output of a synthetic training job with one planted cause among decoys.
namespace topotriage::generator {

// The seed chooses whatever is not given.
struct JobPlan {
  uint64_t seed = 0;
  std::optional<int> hosts;  // of eight ranks each
  std::string cause;         // one of job_causes()
  std::string layout;        // one-file, two-streams, by-host or by-rank
  std::optional<bool> has_nccl_info;
  int channels = 1;  // that each rank lists, to make the log as long as a real one
  int steps = 30;
};

struct PlantedJob {
  Files files;
  std::string cause;
  std::string code;               // of the first finding; empty for a healthy job
  std::string culprit;            // empty if no host is at fault
  std::string address;            // the culprit's, by which a log that lacks its name knows it
  bool is_culprit_shown = false;  // the files prove it
};

std::vector<std::string_view> job_causes();

// Throws std::runtime_error for an unknown cause or layout.
PlantedJob plant_job(const JobPlan& plan);

}  // namespace topotriage::generator
