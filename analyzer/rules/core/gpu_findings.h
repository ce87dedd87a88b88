#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

// What the checks of GPUs share.
namespace topotriage {

// Whether a complete PCI listing shows that there is nothing to check.
bool is_known_to_have_no_gpu(const Machine& machine);

// "GPU 4", "GPUs 0, 1 and 2", "3 GPUs".
std::string name_gpus(const std::vector<const Gpu*>& gpus);

// Makes these GPUs the parts to blame. The report names parts by address, so others are named in the message.
void blame_gpus(Finding& finding, const std::vector<const Gpu*>& gpus);

// A reading that is a number; 0 if there is none.
uint64_t gpu_count(const Gpu& gpu, GpuField field);

// The line of a reading that is "Yes", "Active" or above zero.
std::optional<Evidence> raised_flag(const Gpu& gpu, GpuField field);

// Before Ampere, GPUs retire pages of faulty memory. This many are NVIDIA's ground for a return.
inline constexpr uint64_t retired_pages_for_return = 60;
uint64_t retired_pages(const Gpu& gpu);

// What nvidia-smi -i takes; empty if one of them has neither an address nor an index.
std::vector<std::string> ids_of_gpus(const std::vector<const Gpu*>& gpus);

// The verdicts of a loop over GPUs. Those that fail in the same words share one finding.
class GpuVerdicts {
 public:
  GpuVerdicts(const Machine& machine, Verdicts& out) : machine_(machine), out_(out) {}

  FindingBuilder fail(const Gpu& gpu, const std::string& message);

  // For a GPU with no fault: a pass if one of these fields was read, else a skip. A GPU with "N/A" in them
  // does not have the feature.
  void settle(const Gpu& gpu, std::initializer_list<GpuField> needs);

  // Names the GPUs of each finding, and skips those that the input does not show.
  void finish();

 private:
  struct Alike {
    FindingBuilder finding;
    std::vector<const Gpu*> gpus;
  };

  const Machine& machine_;
  Verdicts& out_;
  std::map<std::string, Alike> by_message_;
};

}  // namespace topotriage
