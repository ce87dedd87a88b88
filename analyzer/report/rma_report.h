#pragma once

#include <string>
#include <vector>

#include "analyzer/compare/rma/suspect_part.h"
#include "analyzer/report/terminal.h"

// The forms of `topotriage rma`.
namespace topotriage {

std::string rma_text(const Diagnosis& diagnosis, const std::vector<SuspectPart>& parts, TerminalStyle style);

// To send as it is, so it names files without their folders.
std::string rma_markdown(const Diagnosis& diagnosis, const std::vector<SuspectPart>& parts);

std::string rma_json(const Diagnosis& diagnosis, const std::vector<SuspectPart>& parts);

}  // namespace topotriage
