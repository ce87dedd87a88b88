// A rank that cannot reach a peer accuses it. These find the host that the accusations lead to.
#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "analyzer/rules/job/culprit.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

using HostLinks = std::map<HostName, std::set<HostName>>;

// Victims die and are accused in turn, so only each host's first complaint is about the cause.
std::map<HostName, Sighting> first_accusations(const Sightings& sightings) {
  std::map<HostName, Sighting> first;
  for (const Sighting& one : sightings) {
    const Printer& printer = *one.printer;
    if (printer.peer.empty()) {
      continue;
    }
    const auto [known, is_new] = first.try_emplace(printer.host, one);
    // A rank that lost a neighbour on its own host may only have seen it give up.
    const bool was_own = known->second.printer->peer == printer.host;
    const bool is_own = printer.peer == printer.host;
    if (was_own != is_own ? was_own : is_seen_before(one, known->second)) {
      known->second = one;
    }
  }
  return first;
}

// The accused that accuse no other host, each with its accusers.
HostLinks ends_of_accusations(const std::map<HostName, Sighting>& accusations) {
  HostLinks ends;
  for (const auto& [host, one] : accusations) {
    const HostName& peer = one.printer->peer;
    if (const auto next = accusations.find(peer);
        next == accusations.end() || next->second.printer->peer == peer) {
      ends[peer].insert(host);
    }
  }
  return ends;
}

std::vector<HostName> most_accused_first(const HostLinks& accused) {
  constexpr size_t most_suspects_by_links = 4;
  std::vector<HostName> hosts;
  for (const auto& [host, accusers] : accused) {
    hosts.push_back(host);
  }
  std::ranges::stable_sort(hosts, std::greater<>(),
                           [&](const HostName& host) { return accused.at(host).size(); });
  return hosts.size() <= most_suspects_by_links ? hosts : std::vector<HostName>();
}

void accuse(const HostName& host, const Sightings& sightings, Culprit& culprit) {
  culprit.host = host;
  culprit.suspects = {host};
  for (const Sighting& one : sightings) {
    if (one.printer->peer == host && culprit.evidence.size() < 2) {
      culprit.evidence.push_back(one.evidence());
    }
  }
}

// "All go through mlx5_3", if the lines name their adapters.
std::string rail_in_words(const Sightings& sightings, size_t paths) {
  std::set<std::string_view> adapters;
  for (const Sighting& one : sightings) {
    adapters.insert(job_detail(*one.event, "hca"));
  }
  const JobEvent& first = *sightings.front().event;
  if (adapters.size() != 1 || adapters.contains("")) {
    return "";
  }
  if (paths > 1) {
    return fmt::format(" All go through {}.", *adapters.begin());
  }
  const std::string_view gid = job_detail(first, "remote_gid");
  return fmt::format(" The adapter is {}{}.", *adapters.begin(),
                     gid.empty() ? "" : fmt::format(", and the peer's GID {}", gid));
}

}  // namespace

Culprit culprit_among_paths(const JobFailure& failure, const Job& job) {
  HostLinks partners;
  std::set<std::pair<HostName, HostName>> paths;
  for (const Sighting& one : failure.all) {
    const Printer& printer = *one.printer;
    if (!printer.host.empty() && !printer.peer.empty() && printer.host != printer.peer) {
      paths.insert(std::minmax(printer.host, printer.peer));
      partners[printer.host].insert(printer.peer);
      partners[printer.peer].insert(printer.host);
    }
  }
  const std::set<HostName> printers = hosts_in(failure.all);
  const std::string rail = rail_in_words(failure.leading, paths.size());
  if (paths.empty()) {
    const std::string who = printers_in_words(failure.all);
    const HostName& peer = failure.leading.front().printer->peer;
    return {
        .suspects = peer.empty() ? std::vector<HostName>() : std::vector{peer},
        .reasoning = fmt::format(
            "{}{}{}", who.empty() ? "" : fmt::format("It was seen by {}. ", who),
            peer.empty() ? "The log does not name the peer." : fmt::format("The peer is {}.", peer), rail)};
  }
  if (paths.size() == 1) {
    const Printer& first = *std::ranges::find_if(failure.all, [&](const Sighting& one) {
                              return one.printer->host != one.printer->peer &&
                                     partners.contains(one.printer->host) &&
                                     partners.contains(one.printer->peer);
                            })->printer;
    return {.suspects = {first.peer, first.host},
            .reasoning = fmt::format("It is between {} and {}: either end may be at fault, or the path.{}",
                                     first.host, first.peer, rail)};
  }
  Culprit culprit;
  const auto common =
      std::ranges::find_if(partners, [&](const auto& host) { return host.second.size() == paths.size(); });
  const HostLinks ends = ends_of_accusations(first_accusations(failure.all));
  // All hosts connect to the first at the start, and one host's own log has only its own paths.
  const bool is_trivially_common =
      common != partners.end() &&
      (failure.entry().code == code::job_bootstrap_failed
           ? is_on_most_hosts(printers.size(), job) && !printers.contains(common->first)
           : job.hosts.size() == 1);
  if (common != partners.end() && is_trivially_common) {
    culprit.suspects = {common->first};
    culprit.reasoning =
        fmt::format("It is between {} and {}.", common->first, hosts_in_words(common->second));
  } else if (common != partners.end()) {
    accuse(common->first, failure.all, culprit);
    culprit.reasoning = fmt::format("{} is at one end of every failed path, with {} at the others{}.",
                                    common->first, hosts_in_words(common->second),
                                    printers.contains(common->first) ? "" : ", and is itself silent");
  } else if (ends.size() == 1 && ends.begin()->second.size() > 1 && job.hosts.contains(ends.begin()->first)) {
    accuse(ends.begin()->first, failure.all, culprit);
    culprit.reasoning = fmt::format("The failed paths lead to {}, which is silent: {} lost it first.",
                                    culprit.host, hosts_in_words(ends.begin()->second));
  } else {
    culprit.reasoning = fmt::format(
        "It is on {} paths with no host in common, which points to a switch, a rail or a setting.",
        paths.size());
  }
  culprit.reasoning += rail;
  return culprit;
}

Culprit culprit_among_peers(const JobFailure& failure, const Job& /*job*/) {
  const HostLinks ends = ends_of_accusations(first_accusations(failure.all));
  const std::string who = printers_in_words(failure.all);
  Culprit culprit{.reasoning = who.empty() ? "" : fmt::format("It was seen by {}. ", who)};
  if (ends.size() == 1) {
    accuse(ends.begin()->first, failure.all, culprit);
    culprit.reasoning += fmt::format("The complaints lead to {}, which accuses no other host.", culprit.host);
  } else {
    culprit.suspects = most_accused_first(ends);
    culprit.reasoning += culprit.suspects.empty()
                             ? "The log does not show which process ended first."
                             : fmt::format("The complaints lead to {}.", list_in_words(culprit.suspects));
  }
  return culprit;
}

}  // namespace topotriage
