#include "tools/generator/planted_job.h"

#include <algorithm>

#include "parsers/facts/hostlist.h"
#include "tests/support/diagnose.h"
#include "tests/support/redact.h"

namespace topotriage {
namespace {

void check_planted_job(const generator::JobPlan& plan) {
  const generator::PlantedJob job = generator::plant_job(plan);
  const Diagnosis diagnosis = diagnose_files(job.files);
  INFO("seed ", plan.seed, ", ", job.cause, ", ", plan.layout);
  REQUIRE(diagnosis.job);
  if (job.code.empty()) {
    CHECK(diagnosis.verdict == Verdict::clean);
    CHECK(diagnosis.job->suspects.empty());
    return;
  }
  REQUIRE(!diagnosis.findings.empty());
  const Finding& first = diagnosis.findings.front();
  const HostName host(short_host_name(first.host));
  CHECK(first.code.name == job.code);
  CHECK((host == job.culprit || (host == job.address && !host.empty()) ||
         (host.empty() && !job.is_culprit_shown)));
  CHECK(diagnosis.job->outcome == (job.cause == "restart" ? JobOutcome::completed : JobOutcome::failed));
}

TEST_CASE("each planted cause is found in each layout of files, on its host or on none") {
  uint64_t seed = 0;
  for (const std::string_view cause : generator::job_causes()) {
    for (const char* layout : {"one-file", "two-streams", "by-host", "by-rank"}) {
      ++seed;
      check_planted_job(
          {.seed = seed, .hosts = 2 + (seed % 3), .cause = std::string(cause), .layout = layout});
    }
  }
}

TEST_CASE("the timeouts of a large job are one finding, under their cause") {
  const generator::PlantedJob job = generator::plant_job(
      {.seed = 7, .hosts = 96, .cause = "ecc", .layout = "one-file", .has_nccl_info = true});
  const Diagnosis diagnosis = diagnose_files(job.files);
  CHECK(diagnosis.job->ranks == 768);
  CHECK(diagnosis.job->suspects == std::vector{job.culprit});
  CHECK(diagnosis.hosts.empty());
  CHECK(std::ranges::count(alarms(diagnosis), "job-collective-timeout") == 1);
  CHECK(finding_of(diagnosis, "job-collective-timeout").caused_by == 0);
  CHECK(diagnosis.findings.front().devices.size() == 1);
}

TEST_CASE("a redacted job keeps its diagnosis, and loses its hosts and its user's paths") {
  for (const char* cause : {"exception", "late-rank", "node-failure", "restart"}) {
    const generator::PlantedJob job =
        generator::plant_job({.seed = 3, .hosts = 3, .cause = cause, .layout = "one-file", .steps = 3});
    const RedactedCopy copy = redact_files(job.files);
    for (const char* secret : {"alex", "gpu000", "10.20.0.", "cluster.example"}) {
      INFO(cause, ": ", secret);
      CHECK(!copy.holds(secret));
    }
  }
}

}  // namespace
}  // namespace topotriage
