#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

// What the rules about GPUs share.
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

struct GpuCheck {
  std::vector<GpuField> needs;  // one of them is enough; a GPU with "N/A" in all does not have the feature
  std::function<std::optional<Finding>(const Gpu&)> find_fault;
  bool is_cured_by_reset = false;
};

// Passes, fails or skips each GPU. GPUs that fail in the same words share one finding.
void judge_gpus(const Machine& machine, const GpuCheck& check, Verdicts& out);

}  // namespace topotriage
