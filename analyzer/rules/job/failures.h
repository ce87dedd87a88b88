#pragma once

#include <set>
#include <vector>

#include "analyzer/model/job/job.h"

namespace topotriage {

// One printer of one event.
struct Sighting {
  const JobEvent* event = nullptr;
  const Printer* printer = nullptr;

  Evidence evidence() const;
};

using Sightings = std::vector<Sighting>;

// By their clocks if those differ by more than hosts' do, else by their place in one file; else false.
bool is_seen_before(const Sighting& one, const Sighting& other);

// Sorted, and without the unknown.
std::set<HostName> hosts_in(const Sightings& sightings);
std::set<int> ranks_in(const Sightings& sightings);

// What the ranks printed under one code and in one tier.
struct JobFailure {
  JobTier tier = JobTier::teardown;  // which the order of events may have changed from its entry's
  Sightings leading;                 // of the wording that speaks for it, the earliest first; never empty
  Sightings all;

  const JobEvent& event() const { return *leading.front().event; }
  const Rule& entry() const { return *event().lines.rule; }
};

// The failures of the last attempt, the likeliest cause first.
std::vector<JobFailure> rank_failures(const Job& job);

// Those that the job got past, but for their teardown.
std::vector<JobFailure> survived_failures(const Job& job);

// Whether so many hosts show a thing that it cannot be the fault of any one.
bool is_on_most_hosts(size_t hosts, const Job& job);

}  // namespace topotriage
