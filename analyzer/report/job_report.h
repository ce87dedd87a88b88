#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analyzer/report/tables.h"
#include "analyzer/rules/core/diagnosis.h"

// What the text, Markdown, HTML and JSON reports say of a job. All but the last need Diagnosis::job.
namespace topotriage {

// "job 4711", or "job".
std::string job_title(const JobSummary& job);

// "failed; 512 ranks on 64 hosts; started again once"
std::string job_subtitle(const JobSummary& job);

// What ended or slowed the job, where, whom to blame and what to do, each after its label. Empty if the first
// finding raises no alarm.
std::vector<std::pair<std::string, std::string>> job_answers(const Diagnosis& diagnosis);

// The first fault, who noticed it, and the teardown. Empty if that would only repeat the finding.
Table account_table(const JobSummary& job);

struct HostVerdict {
  HostName name;  // empty for facts that no host could be given
  Verdict verdict = Verdict::inconclusive;
  Action action = Action::none;
};

// Every host that the input shows, by name. Nothing is known of one that only ran ranks, unless a finding is
// its.
std::vector<HostVerdict> verdicts_of_hosts(const Diagnosis& diagnosis);

}  // namespace topotriage
