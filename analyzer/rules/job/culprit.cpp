// Names a host only where the input shows it: a wrong host drained is worse than none.
#include "analyzer/rules/job/culprit.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

constexpr size_t most_suspects = 8;

// The host that a launcher reports for a line with no label. Each host's launcher reports its own deaths, so
// this holds only where one host has any, and no rank complains of another.
std::optional<Sighting> only_death_reported(const JobFailure& failure,
                                            const std::vector<JobFailure>& others) {
  const std::set<int> ranks = ranks_in(failure.leading);
  Sightings deaths;
  for (const JobFailure& other : others) {
    const bool is_death = other.tier == JobTier::crash || other.tier == JobTier::exit ||
                          other.entry().code == failure.entry().code;
    if (other.tier == JobTier::waiting || other.tier == JobTier::peer || other.tier == JobTier::path) {
      return std::nullopt;
    }
    for (const Sighting& one : is_death ? other.all : Sightings()) {
      if (!one.printer->host.empty() && one.event->tier != JobTier::teardown) {
        deaths.push_back(one);
      }
    }
  }
  const std::set<int> dead_ranks = ranks_in(deaths);
  const bool is_of_other_ranks =
      !ranks.empty() && !dead_ranks.empty() && !std::ranges::includes(dead_ranks, ranks);
  return hosts_in(deaths).size() == 1 && !is_of_other_ranks ? std::optional(deaths.front()) : std::nullopt;
}

// The first host, if the clocks put it well ahead of every other.
HostName host_well_ahead(const Sightings& earliest_first) {
  constexpr double well_ahead = 3;
  const Printer& first = *earliest_first.front().printer;
  for (const Sighting& one : earliest_first) {
    if (one.printer->host != first.host && !one.printer->host.empty()) {
      return wall_seconds_between(first.when, one.printer->when) >= well_ahead ? first.host : HostName();
    }
  }
  return {};
}

void name_culprit(const HostName& host, const Sightings& sightings, const Job& job, Culprit& culprit) {
  Sightings own = sightings;
  std::erase_if(own,
                [&](const Sighting& one) { return one.printer->host != host && !one.printer->host.empty(); });
  const std::set<int> ranks = ranks_in(own);
  culprit.host = host;
  culprit.suspects = {host};
  culprit.ranks.assign(ranks.begin(), ranks.end());
  if (ranks.size() == 1) {
    culprit.gpu = job.gpu_of({.host = host, .rank = *ranks.begin()});
  }
  if (!own.empty()) {
    culprit.evidence = {own.front().evidence()};
  }
}

// More ranks than one host can hold print it, and the log does not show where they ran.
bool has_many_unplaced_ranks(const Sightings& sightings) {
  constexpr int most_ranks_on_host = 16;
  const std::set<int> ranks = ranks_in(sightings);
  return !ranks.empty() && *ranks.rbegin() - *ranks.begin() >= most_ranks_on_host &&
         std::ranges::any_of(
             sightings, [](const Sighting& one) { return one.printer->rank && one.printer->host.empty(); });
}

}  // namespace

Culprit culprit_among_printers(const JobFailure& failure, const std::vector<JobFailure>& others,
                               const Job& job) {
  const bool is_one_fault = failure.entry().code != code::job_rank_died && hosts_in(failure.leading).empty();
  const Sightings& sightings = is_one_fault ? failure.all : failure.leading;
  const std::set<HostName> hosts = hosts_in(sightings);
  const std::set<int> ranks = ranks_in(sightings);
  const std::string printers = printers_in_words(sightings);
  Culprit culprit{.reasoning = printers.empty()
                                   ? ""
                                   : fmt::format("It happened {} {}.",
                                                 printers == hosts_in_words(hosts) ? "on" : "to", printers)};
  // An exit with no reason spreads to all hosts, and then only its time tells the first.
  const HostName ahead = hosts.size() > 1 && failure.tier >= JobTier::crash ? host_well_ahead(sightings) : "";
  if (has_many_unplaced_ranks(sightings)) {
    culprit.reasoning += " So many ranks point to no one host.";
  } else if (hosts.size() == 1) {
    name_culprit(*hosts.begin(), sightings, job, culprit);
  } else if (!ahead.empty()) {
    name_culprit(ahead, sightings, job, culprit);
    culprit.reasoning += fmt::format(" The first was on {}.", ahead);
  } else if (is_on_most_hosts(hosts.size(), job)) {
    culprit.reasoning += " Most hosts show it, so no one host is to blame.";
  } else if (!hosts.empty()) {
    for (const Sighting& one : sightings) {
      const HostName& host = one.printer->host;
      if (!host.empty() && culprit.suspects.size() < most_suspects &&
          std::ranges::count(culprit.suspects, host) == 0) {
        culprit.suspects.push_back(host);
      }
    }
  } else if (const std::optional<Sighting> death = only_death_reported(failure, others)) {
    name_culprit(death->printer->host, {*death}, job, culprit);
    culprit.ranks = ranks.empty() ? culprit.ranks : std::vector(ranks.begin(), ranks.end());
    culprit.evidence.insert(culprit.evidence.begin(), sightings.front().evidence());
    culprit.reasoning += fmt::format(" The launcher reports a failure only on {}.", culprit.host);
  } else {
    culprit.ranks.assign(ranks.begin(), ranks.end());
    culprit.reasoning += " The log does not name the host.";
  }
  return culprit;
}

std::string hosts_in_words(const std::set<HostName>& hosts) {
  constexpr size_t longest_list = 80;
  const std::string list = compress_hostlist({hosts.begin(), hosts.end()});
  return list.size() <= longest_list || hosts.size() == 1
             ? list
             : fmt::format("{} and {}", *hosts.begin(), count_of(hosts.size() - 1, "more host"));
}

std::string ranks_in_words(const std::set<int>& ranks) {
  constexpr size_t most_ranges = 6;
  std::vector<std::pair<int, int>> ranges;
  for (const int rank : ranks) {
    if (ranges.empty() || ranges.back().second + 1 != rank) {
      ranges.emplace_back(rank, rank);
    }
    ranges.back().second = rank;
  }
  constexpr size_t most_listed = 16;
  if (ranges.size() > most_ranges || ranks.size() > most_listed) {
    return count_of(ranks.size(), "rank");
  }
  std::vector<std::string> parts;
  parts.reserve(ranges.size());
  for (const auto& [first, last] : ranges) {
    parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return fmt::format("{} {}", ranks.size() == 1 ? "rank" : "ranks", fmt::join(parts, ", "));
}

std::string printers_in_words(const Sightings& sightings) {
  const std::set<HostName> hosts = hosts_in(sightings);
  const std::set<int> ranks = ranks_in(sightings);
  const Printer& first = *sightings.front().printer;
  std::string who;
  if (!ranks.empty()) {
    who = ranks_in_words(ranks);
  } else if (sightings.size() == 1 && (first.local_rank || first.task)) {
    who = first.local_rank ? fmt::format("local rank {}", *first.local_rank)
                           : fmt::format("task {}", *first.task);
  }
  return hosts.empty() ? who
         : who.empty() ? hosts_in_words(hosts)
                       : fmt::format("{} on {}", who, hosts_in_words(hosts));
}

}  // namespace topotriage
