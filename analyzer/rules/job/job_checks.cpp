#include "analyzer/rules/job/job_checks.h"

#include <algorithm>

#include "rulegen/ids.h"

namespace topotriage {
namespace {

constexpr Missing end_of_job{"the end of the job", "sacct -j JOB -o JobID,State,ExitCode,NodeList,End"};
constexpr Missing hosts_of_job{"the kernel logs of the job's hosts", "sudo topotriage-collect"};
constexpr Missing usual_bandwidth{"a figure for what this hardware should reach", ""};

CheckTally& job_tally(Code code, Diagnosis& diagnosis) {
  std::vector<CheckTally>& checks = diagnosis.checks;
  const auto place = std::ranges::lower_bound(checks, code, {}, &CheckTally::code);
  return place != checks.end() && place->code == code ? *place : *checks.insert(place, {.code = code});
}

void skip_job_check(Code code, const Missing& reason, Diagnosis& diagnosis) {
  ++job_tally(code, diagnosis).skipped;
  job_tally(code, diagnosis).reasons.push_back(reason);
  diagnosis.unchecked.emplace_back(reason.what);
  if (!reason.command.empty() && std::ranges::count(diagnosis.requests, reason.command) == 0) {
    diagnosis.requests.emplace_back(reason.command);
  }
}

}  // namespace

void tally_job_checks(const Job& job, const JobFindings& findings, const JobSummary& summary, bool has_figure,
                      Diagnosis& diagnosis) {
  if (!summary.has_machine) {  // what a machine lacks is not what the reader of a job's log should send
    std::erase_if(diagnosis.checks, [](const CheckTally& tally) { return tally.failed + tally.passed == 0; });
    diagnosis.unchecked.clear();
    diagnosis.requests.clear();
    diagnosis.requests_without_collector.clear();
  }
  for (const JobFinding& made : findings) {
    job_tally(made.finding.code, diagnosis).failed += made.finding.severity == Severity::info ? 0 : 1;
  }
  if (summary.outcome == JobOutcome::completed) {
    ++job_tally(code::job_rank_died, diagnosis).passed;
  } else if (summary.outcome == JobOutcome::unknown && job.is_shown) {
    skip_job_check(code::job_rank_died, end_of_job, diagnosis);
  } else if (!summary.has_machine && job.is_shown && !diagnosis.findings.empty() &&
             diagnosis.findings.front().blames <= Blames::network) {
    skip_job_check(code::job_node_failed, hosts_of_job, diagnosis);
  }
  if (!job.benchmarks.empty() && !has_figure) {
    skip_job_check(code::bandwidth_low, usual_bandwidth, diagnosis);
  } else if (has_figure && job_tally(code::bandwidth_low, diagnosis).failed == 0) {
    ++job_tally(code::bandwidth_low, diagnosis).passed;
  }
  if (std::ranges::any_of(job.benchmarks, &BenchmarkRun::has_checked_values) &&
      job_tally(code::data_corruption, diagnosis).failed == 0) {
    ++job_tally(code::data_corruption, diagnosis).passed;
  }
}

}  // namespace topotriage
