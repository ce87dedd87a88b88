#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

// The findings that entries with log = "dcgm" make of DCGM's messages.
namespace topotriage {

struct DcgmMatch {
  const Rule* entry = nullptr;
  std::map<std::string, std::string> captures;
};

// The entries that fit and that no other overrides; else the gravest fallback that fits.
std::vector<DcgmMatch> match_dcgm_text(std::string_view text, const Rulebook& rulebook);

// One finding for each wording, on all GPUs that it is said of. Call it after the checks.
void add_dcgm_findings(const Machine& machine, const Rulebook& rulebook, VerdictsByCode& all);

}  // namespace topotriage
