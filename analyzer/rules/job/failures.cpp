// Puts cause before consequence. File order is not time order, so the kind of a line counts first, its time
// second, and its place last.
#include "analyzer/rules/job/failures.h"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <unordered_set>

#include "rulegen/ids.h"

namespace topotriage {
namespace {

constexpr double skew_between_hosts = 2;

struct RankedSighting {
  Sighting sighting;
  JobTier tier = JobTier::teardown;
  bool is_after_teardown = false;

  Event kind() const { return sighting.event->lines.kind; }
  const Rule& entry() const { return *sighting.event->lines.rule; }
};

using RankedSightings = std::vector<RankedSighting>;

bool is_victims_tier(JobTier tier) {
  return tier >= JobTier::path && tier <= JobTier::peer;
}

template <typename Test>
std::optional<Sighting> first_sighting_where(const RankedSightings& all, Test test) {
  std::optional<Sighting> first;
  for (const RankedSighting& one : all) {
    if (test(one) && (!first || is_seen_before(one.sighting, *first))) {
      first = one.sighting;
    }
  }
  return first;
}

// Once a job is being torn down, its ranks die in every way.
void demote_deaths_in_teardown(RankedSightings& all) {
  const auto teardown = first_sighting_where(all, [](const RankedSighting& one) {
    return one.tier == JobTier::scheduler || one.kind() == event::step_ending ||
           one.kind() == event::cancelled || one.kind() == event::launcher_told_to_stop;
  });
  const auto stop =
      first_sighting_where(all, [](const RankedSighting& one) { return one.tier == JobTier::scheduler; });
  for (RankedSighting& one : all) {
    const bool is_death = one.tier == JobTier::crash || one.tier == JobTier::exit;
    if (is_death && teardown && is_seen_before(*teardown, one.sighting)) {
      one.is_after_teardown = true;
      one.tier = one.kind() == event::rank_killed ? JobTier::teardown : JobTier::exit;
    } else if (one.kind() == event::python_exception && stop && is_seen_before(*stop, one.sighting)) {
      one.tier = JobTier::exit;
    }
  }
}

// A rank that has reported a timeout or a lost peer is a victim, however it then dies.
void demote_deaths_of_victims(RankedSightings& all) {
  std::map<int, Sighting> complaints;
  for (const RankedSighting& one : all) {
    const Printer& printer = *one.sighting.printer;
    if (is_victims_tier(one.tier) && one.tier != JobTier::vague && one.kind() != event::dump_signal) {
      complaints.try_emplace(printer.rank.value_or(-1), one.sighting);
    }
  }
  complaints.erase(-1);
  for (RankedSighting& one : all) {
    const Printer& printer = *one.sighting.printer;
    if (one.tier != JobTier::crash && one.kind() != event::python_exception) {
      continue;
    }
    const auto own = complaints.find(printer.rank.value_or(-1));
    if (own != complaints.end() && is_seen_before(own->second, one.sighting)) {
      one.tier = JobTier::exit;
    }
  }
}

// A process that left before anyone complained, and did not complain itself, is what the others missed.
void promote_silent_exits(RankedSightings& all) {
  Sightings victims;
  for (const RankedSighting& one : all) {
    if (is_victims_tier(one.tier) && one.kind() != event::nccl_unknown_warning) {
      victims.push_back(one.sighting);
    }
  }
  const auto first_victim = first_sighting_where(all, [](const RankedSighting& one) {
    return is_victims_tier(one.tier) && one.kind() != event::nccl_unknown_warning;
  });
  if (!first_victim) {
    return;
  }
  const std::set<HostName> hosts = hosts_in(victims);
  const std::set<int> ranks = ranks_in(victims);
  for (RankedSighting& one : all) {
    const Printer& printer = *one.sighting.printer;
    if (one.tier != JobTier::exit || one.is_after_teardown || one.kind() == event::mpi_error) {
      continue;
    }
    const bool is_no_victim = printer.rank && !ranks.empty()
                                  ? !ranks.contains(*printer.rank)
                                  : !printer.host.empty() && !hosts.empty() && !hosts.contains(printer.host);
    if (is_no_victim && is_seen_before(one.sighting, *first_victim)) {
      one.tier = JobTier::crash;
    }
  }
}

// A job that hangs also runs into its limit; and scancel looks like the teardown after a failure.
void weigh_scheduler(RankedSightings& all) {
  const auto stall = first_sighting_where(all, [](const RankedSighting& one) {
    return one.tier == JobTier::path || one.tier == JobTier::waiting;
  });
  const auto first_failure = first_sighting_where(all, [](const RankedSighting& one) {
    return one.tier < JobTier::teardown && one.kind() != event::nccl_unknown_warning;
  });
  for (RankedSighting& one : all) {
    if (one.tier == JobTier::scheduler && stall && !is_seen_before(one.sighting, *stall)) {
      one.tier = JobTier::teardown;
    } else if (one.kind() == event::cancelled && one.sighting.event->lines.variant == "JOB" &&
               (!first_failure || is_seen_before(one.sighting, *first_failure))) {
      one.tier = JobTier::scheduler;
    }
  }
}

RankedSightings sightings_of_job(const Job& job, bool are_survived) {
  RankedSightings all;
  for (const JobEvent& event : job.events) {
    if (event.is_survived != are_survived || event.tier == JobTier::note || event.lines.rule->code.empty()) {
      continue;
    }
    for (const Printer& printer : event.printers) {
      // What a machine would judge stopped the job where it was printed.
      all.push_back({{&event, &printer}, event.tier.value_or(JobTier::setup)});
    }
  }
  return all;
}

void sort_earliest_first(Sightings& sightings) {
  const auto dated = std::ranges::find_if(
      sightings, [](const Sighting& one) { return one.printer->when.local.has_value(); });
  const Moment reference = dated == sightings.end() ? Moment{} : dated->printer->when;
  std::vector<std::tuple<double, size_t, uint64_t, size_t>> keys;
  keys.reserve(sightings.size());
  size_t file = 0;
  for (size_t i = 0; i < sightings.size(); ++i) {
    const Sighting& one = sightings[i];
    file += i > 0 && one.event != sightings[i - 1].event &&
            one.event->lines.first.evidence.source != sightings[i - 1].event->lines.first.evidence.source;
    keys.emplace_back(
        wall_seconds_between(reference, one.printer->when).value_or(std::numeric_limits<double>::max()), file,
        one.printer->line, i);
  }
  std::ranges::sort(keys);
  Sightings sorted;
  sorted.reserve(keys.size());
  for (const auto& key : keys) {
    sorted.push_back(sightings[std::get<3>(key)]);
  }
  sightings = std::move(sorted);
}

// Of several exceptions, the one that few ranks raise is likelier to have set off the rest.
void lead_with_rarest_exception(JobFailure& failure) {
  std::map<std::string_view, size_t> counts;
  for (const Sighting& one : failure.leading) {
    ++counts[one.event->lines.variant];
  }
  const size_t fewest =
      std::ranges::min_element(counts, {}, [](const auto& count) { return count.second; })->second;
  std::erase_if(failure.leading,
                [&](const Sighting& one) { return counts[one.event->lines.variant] > 2 * fewest; });
}

std::vector<JobFailure> group_failures(const RankedSightings& all) {
  // A warning that no entry knows is as likely to be harmless, so it leads only where nothing else does.
  const auto tier_to_sort_by = [](const RankedSighting& one) {
    return one.kind() == event::nccl_unknown_warning ? JobTier::exit : one.tier;
  };
  const auto weight_of = [&](const RankedSighting& one) {
    return std::tuple(tier_to_sort_by(one), one.is_after_teardown, one.entry().gravity, one.entry().wording);
  };
  std::map<std::pair<JobTier, Code>, std::pair<const RankedSighting*, JobFailure>> groups;
  for (const RankedSighting& one : all) {
    auto& [lead, failure] = groups[{one.tier, one.entry().code}];
    if (lead == nullptr || weight_of(one) < weight_of(*lead)) {
      lead = &one;
      failure.tier = one.tier;
      failure.leading.clear();
    }
    failure.all.push_back(one.sighting);
    if (weight_of(one) == weight_of(*lead)) {
      failure.leading.push_back(one.sighting);
    }
  }
  std::vector<std::pair<const RankedSighting*, JobFailure>*> ordered;
  ordered.reserve(groups.size());
  for (auto& [key, group] : groups) {
    ordered.push_back(&group);
  }
  std::ranges::sort(ordered, {}, [&](const auto* group) { return weight_of(*group->first); });
  std::vector<JobFailure> failures;
  for (auto* group : ordered) {
    JobFailure& failure = failures.emplace_back(std::move(group->second));
    if (failure.entry().event == event::python_exception) {
      lead_with_rarest_exception(failure);
    }
    sort_earliest_first(failure.leading);
  }
  return failures;
}

}  // namespace

Evidence Sighting::evidence() const {
  const Evidence& first = event->lines.first.evidence;
  return printer->text.empty() ? first : Evidence{first.source, printer->line, printer->text};
}

bool is_seen_before(const Sighting& one, const Sighting& other) {
  const double seconds = wall_seconds_between(one.printer->when, other.printer->when).value_or(0);
  if (seconds > skew_between_hosts || seconds < -skew_between_hosts) {
    return seconds > 0;
  }
  return one.printer->line < other.printer->line &&
         one.event->lines.first.evidence.source == other.event->lines.first.evidence.source;
}

std::set<HostName> hosts_in(const Sightings& sightings) {
  std::unordered_set<std::string_view> hosts;
  for (const Sighting& one : sightings) {
    hosts.insert(one.printer->host);
  }
  hosts.erase("");
  std::set<HostName> sorted;
  for (const std::string_view host : hosts) {
    sorted.emplace(host);
  }
  return sorted;
}

std::set<int> ranks_in(const Sightings& sightings) {
  std::vector<int> ranks;
  for (const Sighting& one : sightings) {
    if (one.printer->rank) {
      ranks.push_back(*one.printer->rank);
    }
  }
  std::ranges::sort(ranks);  // from which a set is built in linear time
  return {ranks.begin(), ranks.end()};
}

std::vector<JobFailure> rank_failures(const Job& job) {
  RankedSightings all = sightings_of_job(job, false);
  weigh_scheduler(all);
  demote_deaths_in_teardown(all);
  promote_silent_exits(all);
  demote_deaths_of_victims(all);
  return group_failures(all);
}

std::vector<JobFailure> survived_failures(const Job& job) {
  std::vector<JobFailure> failures = group_failures(sightings_of_job(job, true));
  if (!failures.empty()) {
    const JobTier best = failures.front().tier;
    std::erase_if(failures,
                  [&](const JobFailure& failure) { return failure.tier > std::max(best, JobTier::waiting); });
  }
  return failures;
}

bool is_on_most_hosts(size_t hosts, const Job& job) {
  return hosts > 1 && 2 * hosts > job.hosts.size();
}

}  // namespace topotriage
