#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

namespace topotriage {

// GPUs with one and the same trouble, which make one finding.
struct GpuGroup {
  void add(const Gpu& gpu, const Evidence& where);
  size_t size() const { return gpus.size(); }

  // "GPU 3", "GPU 1 and GPU 2", "8 GPUs".
  std::string names() const;

  // Starts their finding, with a few of their lines.
  FindingBuilder fail(Verdicts& out) const;

  std::vector<const Gpu*> gpus;
  std::vector<Evidence> evidence;
};

// By the words for their trouble.
using GpuGroups = std::map<std::string, GpuGroup>;

// The GPUs whose fabric values can be judged. Those that may have a fabric and do not show it are skipped.
std::vector<const Gpu*> gpus_with_fabric(const Machine& machine, Verdicts& out);

}  // namespace topotriage
