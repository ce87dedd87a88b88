#pragma once

#include <string>
#include <vector>

#include "analyzer/rules/core/diagnosis.h"

// How the text, Markdown and HTML reports put their questions.

namespace topotriage {

std::vector<std::string> commands_to_ask_for(const Questions& questions);

// The one that writes the collector, and the one that runs it.
std::vector<std::string> collector_commands();

// " on node07", where the input has several hosts; else empty.
std::string where_to_ask_phrase(const Diagnosis& diagnosis);

// The same, but empty for a job alone, whose commands ask the scheduler.
std::string where_to_run_commands(const Diagnosis& diagnosis);

}  // namespace topotriage
