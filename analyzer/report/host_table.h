#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/report/tables.h"
#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

// "node07", or "unnamed host".
std::string host_phrase(const HostName& host);

// The machine's name, or `nameless`; "12 hosts" if there are several.
std::string title_phrase(const Diagnosis& diagnosis, const std::string& nameless);

// What the machine is; with several hosts, how many have each verdict.
std::string subtitle_phrase(const Diagnosis& diagnosis);

// Whether the input shows one host itself, and not only a job that ran on it.
inline bool shows_one_machine(const Diagnosis& diagnosis) {
  return diagnosis.hosts.empty() && (!diagnosis.job || diagnosis.job->has_machine);
}

// The part that a finding blames, after its host if there are several.
std::vector<std::string> blamed_phrases(const Diagnosis& diagnosis, const Finding& finding);

// "2026-03-02 03:12:07 to 03:14:40 +02:00"; empty if the lines have no date.
std::string when_phrase(const Finding& finding);

// "812 dated log lines are left out: ..."; empty with no --since or --until.
std::string window_phrase(const TimeWindow& window);

struct ShownFindings {
  std::vector<size_t> positions;
  std::map<Code, size_t> left_out;
};

// The root causes. Thousands of hosts may have one fault, and the table of hosts names them all, so only the
// first few of a code are shown.
ShownFindings findings_to_show(const Diagnosis& diagnosis);

// Hosts with one verdict, action and first finding share a row, the worst first. Empty for one host.
Table host_table(const Diagnosis& diagnosis);

}  // namespace topotriage
