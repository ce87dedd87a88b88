#pragma once

#include <set>
#include <string>
#include <vector>

#include "analyzer/rules/job/failures.h"

namespace topotriage {

// Who is behind a failure, as far as the input shows.
struct Culprit {
  HostName host;                   // only where it is proven
  std::vector<HostName> suspects;  // the likeliest first; `host` if there is one
  std::vector<int> ranks;
  std::optional<Address> gpu;
  std::string reasoning;  // sentences for the message
  std::vector<Evidence> evidence;
  bool is_late = false;  // it never came to a collective, and the reasoning starts with that
};

// For a fault of whoever prints it. `others` are all the job's failures, among which a launcher may name the
// host.
Culprit culprit_among_printers(const JobFailure& failure, const std::vector<JobFailure>& others,
                               const Job& job);

// For errors on a path between two hosts: the end that all have in common.
Culprit culprit_among_paths(const JobFailure& failure, const Job& job);

// For lost peers: the host that is accused, and accuses no other.
Culprit culprit_among_peers(const JobFailure& failure, const Job& job);

// For timeouts: the rank that never arrived.
Culprit culprit_among_absent(const JobFailure& failure, const Job& job);

// "gpu[001-127]", cut short if it does not fold.
std::string hosts_in_words(const std::set<HostName>& hosts);

// "rank 5", "ranks 8-15", "4088 ranks".
std::string ranks_in_words(const std::set<int>& ranks);

// "rank 5 on gpu07", "4088 ranks on gpu[001-511]", "local rank 3"; empty if the lines say nothing of it.
std::string printers_in_words(const Sightings& sightings);

}  // namespace topotriage
