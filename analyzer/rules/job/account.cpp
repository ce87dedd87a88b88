#include "analyzer/rules/job/account.h"

#include <algorithm>

#include "analyzer/rules/core/entry_words.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

JobMoment moment_of_failure(const JobFailure& failure, JobMoment::Role role) {
  const std::set<HostName> hosts = hosts_in(failure.all);
  const Sighting& first = failure.leading.front();
  Finding words;
  word_from_entry(failure.entry(), {&failure.event().lines}, words);
  return {.role = role,
          .when = first.event->lines.first.when.has_year
                      ? in_year_near(first.printer->when, first.event->lines.first.when)
                      : first.printer->when,
          .what = words.brief.empty() ? std::string(failure.entry().code.name) : words.brief,
          .hosts = {hosts.begin(), hosts.end()},
          .ranks = ranks_in(failure.all).size()};
}

// A stop by the scheduler is worth its line, and so is a teardown that shows whom it struck.
bool only_echoes_others(const JobFailure& failure) {
  const bool is_bare_teardown =
      failure.tier == JobTier::teardown && failure.event().tier != JobTier::scheduler &&
      (failure.entry().event != event::step_ending || hosts_in(failure.all).empty());
  return is_bare_teardown || failure.tier == JobTier::vague;
}

// Clocks order only what has one role, since those of two hosts may differ.
void sort_account(std::vector<JobMoment>& account) {
  std::ranges::stable_sort(account, {}, &JobMoment::role);
  for (auto moment = account.begin(); moment != account.end(); ++moment) {
    for (auto later = moment; later != account.begin() && later->role == (later - 1)->role &&
                              wall_seconds_between(later->when, (later - 1)->when) > 0.0;
         --later) {
      std::iter_swap(later, later - 1);
    }
  }
}

}  // namespace

std::vector<JobMoment> account_of_job(const Job& job, const std::vector<JobFailure>& survived,
                                      const std::vector<JobFailure>& failures, const Finding* cause_on_host) {
  using Role = JobMoment::Role;
  std::vector<JobMoment> account;
  if (failures.empty()) {
    return account;
  }
  account.reserve(survived.size() + failures.size() + 3);
  for (const JobFailure& failure : survived) {
    account.push_back(moment_of_failure(failure, Role::earlier));
  }
  if (job.last_step && job.last_step->when.local) {
    account.push_back({.when = job.last_step->when, .what = "the last training step"});
  }
  if (cause_on_host != nullptr) {
    account.push_back(
        {.role = Role::cause,
         .when = cause_on_host->first_seen,
         .what = cause_on_host->brief.empty() ? std::string(cause_on_host->code.name) : cause_on_host->brief,
         .hosts = cause_on_host->host.empty() ? std::vector<HostName>() : std::vector{cause_on_host->host}});
  }
  for (const JobFailure& failure : failures) {
    const bool is_first = &failure == &failures.front();
    if (!is_first && only_echoes_others(failure)) {
      continue;
    }
    const bool is_cause = is_first && cause_on_host == nullptr;
    const Moment start = start_of_trouble(failure.event());
    const bool has_waited = start != failure.event().lines.first.when;
    if (is_cause && has_waited) {
      account.push_back({.role = Role::cause, .when = start, .what = "ranks begin to wait"});
    }
    const Role later_role = is_first || failure.tier < JobTier::exit ? Role::noticed : Role::teardown;
    const Role role = is_cause && !has_waited ? Role::cause : later_role;
    account.push_back(moment_of_failure(failure, role));
  }
  sort_account(account);
  return account;
}

}  // namespace topotriage
