// What the watchdogs of all ranks together say of a collective that hung.
#include "analyzer/rules/job/timeouts.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "analyzer/rules/job/culprit.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

Sightings sightings_of_kinds(const Job& job, std::initializer_list<Event> kinds) {
  Sightings found;
  for (const Event kind : kinds) {
    for (const JobEvent* event : job.events_of(kind)) {
      for (const Printer& printer : event->printers) {
        found.push_back({event, &printer});
      }
    }
  }
  return found;
}

// Old versions print only the rank inside the group. It is the job's if no two lines share one.
std::set<int> ranks_that_timed_out(const Job& job) {
  std::set<int> ranks = ranks_in(sightings_of_kinds(
      job, {event::collective_timeout, event::watchdog_counters, event::watchdog_failure}));
  const bool are_labelled = !ranks.empty();
  for (const Sighting& one : sightings_of_kinds(job, {event::collective_timeout})) {
    const Printer& printer = *one.printer;
    const bool is_new = !printer.rank && printer.group_rank && ranks.insert(*printer.group_rank).second;
    if (!is_new && !are_labelled) {
      return {};
    }
  }
  return ranks;
}

// The collective that most ranks wait in; null if no line shows one.
const JobEvent* commonest_timeout(const Job& job) {
  std::map<std::string_view, size_t> counts;
  const std::vector<const JobEvent*> timeouts = job.events_of(event::collective_timeout);
  for (const JobEvent* event : timeouts) {
    counts[event->lines.variant] += event->printers.size();
  }
  const auto commonest = std::ranges::max_element(timeouts, {}, [&](const JobEvent* event) {
    return std::pair(!job_detail(*event, "operation").empty(), counts[event->lines.variant]);
  });
  return commonest == timeouts.end() ? nullptr : *commonest;
}

std::string collective_in_words(const JobEvent& timeout) {
  constexpr int first_collectives = 5;
  const std::optional<int> sequence = parse_integer(job_detail(timeout, "sequence"));
  const std::string_view operation = job_detail(timeout, "operation");
  std::string text = fmt::format("in {}{}", operation.empty() ? "collective" : operation,
                                 sequence ? fmt::format(" number {}", *sequence) : "");
  if (const std::optional<int> waited = parse_integer(job_detail(timeout, "waited_ms"))) {
    text += fmt::format(" for {} s", *waited / 1000);
  }
  if (sequence && *sequence <= first_collectives) {
    return text +
           ". That is one of the group's first, so it may never have worked (ACS, P2P, the network "
           "interface), or rank 0 was still loading.";
  }
  const bool is_barrier = operation == "ALLREDUCE" && job_detail(timeout, "elements") == "1";
  return text + (is_barrier
                     ? ". That is a barrier, at which ranks often wait for one that saves or evaluates."
                     : ".");
}

// Every live rank answers the dump signal. One with nothing under way, just short of the stuck collective, is
// late.
Sightings idle_ranks(const Job& job, const std::set<int>& timed_out) {
  std::set<int64_t> completed_by_waiters;
  for (const JobEvent& event : job.events) {
    const auto number = [&](const std::string& name) {
      return parse_integer<int64_t>(job_detail(event, name));
    };
    if (event.is_survived || job_detail(event, "group") != "0") {
      continue;
    }
    if (job_detail(event, "state") == "busy" && number("completed")) {
      completed_by_waiters.insert(*number("completed"));
    } else if (number("sequence")) {
      completed_by_waiters.insert(*number("sequence") - 1);
    }
  }
  Sightings idle = sightings_of_kinds(job, {event::dump_signal});
  std::erase_if(idle, [&](const Sighting& one) {
    return job_detail(*one.event, "state") != "idle" || !one.printer->rank ||
           timed_out.contains(*one.printer->rank) ||
           !completed_by_waiters.contains(
               parse_integer<int64_t>(job_detail(*one.event, "completed")).value_or(-2));
  });
  return idle;
}

std::set<int> ranks_reported_late(const Sightings& sightings) {
  std::set<int> late;
  for (const Sighting& one : sightings) {
    for (const std::string_view rank : split(job_detail(*one.event, "late"), ',')) {
      if (const std::optional<int> number = parse_integer(trim(rank))) {
        late.insert(*number);
      }
    }
  }
  return late;
}

// Ranks that showed no sign of waiting. Empty unless all the others did.
std::set<int> silent_ranks(const Job& job, std::set<int> waiting, int ranks) {
  constexpr size_t most_silent = 16;
  for (const Sighting& one : sightings_of_kinds(job, {event::dump_signal})) {
    if (one.printer->rank && job_detail(*one.event, "state") == "busy") {
      waiting.insert(*one.printer->rank);
    }
  }
  std::set<int> silent;
  for (int rank = 0; rank < ranks && silent.size() <= most_silent; ++rank) {
    if (!waiting.contains(rank)) {
      silent.insert(rank);
    }
  }
  return silent.size() <= std::min(most_silent, waiting.size()) ? silent : std::set<int>();
}

void blame_late_ranks(const std::set<int>& ranks, std::string_view verb, const Job& job, Culprit& culprit) {
  std::set<HostName> hosts;
  for (const int rank : ranks) {
    hosts.insert(job.host_of_rank(rank));
  }
  const bool are_all_placed = hosts.erase("") == 0;
  culprit.ranks.assign(ranks.begin(), ranks.end());
  if (!is_on_most_hosts(hosts.size(), job)) {
    culprit.suspects.assign(hosts.begin(), hosts.end());
  }
  if (hosts.size() == 1 && are_all_placed) {
    culprit.host = *hosts.begin();
  }
  std::string who = ranks_in_words(ranks) + (hosts.empty() ? "" : " on " + hosts_in_words(hosts));
  who.front() = who.front() == 'r' ? 'R' : who.front();
  culprit.is_late = true;
  culprit.reasoning = fmt::format("{} {}. {}", who, verb, culprit.reasoning);
}

// Silence proves something only in a log that holds all ranks to their end.
void weigh_silence(const std::set<int>& timed_out, const Job& job, Culprit& culprit) {
  const std::set<int> silent = silent_ranks(job, timed_out, job.ranks.value_or(*timed_out.rbegin() + 1));
  if (silent.empty()) {
    culprit.reasoning +=
        job.ranks == static_cast<int>(timed_out.size())
            ? " Every rank joined it, so a GPU or the network is stuck; the log names no host."
            : " Those are victims, and the log does not show which rank was late.";
    return;
  }
  std::set<HostName> hosts;
  for (const int rank : silent) {
    hosts.insert(job.host_of_rank(rank));
  }
  const bool has_end = std::ranges::any_of(job.events, [](const JobEvent& event) {
    return !event.is_survived && (event.tier == JobTier::exit || event.lines.rule->is_in(group::job_end));
  });
  const bool may_be_cut = !has_end && job.ranks == *silent.rbegin() + 1;
  if (job.ranks && !may_be_cut && (silent.size() == 1 || (hosts.size() == 1 && !hosts.contains("")))) {
    blame_late_ranks(silent, "never arrived at a collective: every other rank timed out", job, culprit);
  } else {
    culprit.ranks.assign(silent.begin(), silent.end());
    culprit.reasoning += fmt::format(
        " No timeout is shown for {}: look there first, though the log may only lack those lines.",
        ranks_in_words(silent));
  }
}

}  // namespace

Culprit culprit_among_absent(const JobFailure& failure, const Job& job) {
  const std::set<int> timed_out = ranks_that_timed_out(job);
  const Sightings waiting = sightings_of_kinds(job, {event::collective_timeout});
  Culprit culprit;
  if (const JobEvent* timeout = commonest_timeout(job); timeout != nullptr && !waiting.empty()) {
    const std::string who = printers_in_words(waiting);
    culprit.reasoning = fmt::format("The watchdog gave up on {} {}",
                                    who.empty() ? "ranks" : who + ", waiting", collective_in_words(*timeout));
  } else if (const std::string who = printers_in_words(failure.all); !who.empty()) {
    culprit.reasoning = fmt::format("It was seen by {}.", who);
  }
  const Sightings idle = idle_ranks(job, timed_out);
  const Sightings stuck = sightings_of_kinds(job, {event::watchdog_stuck});
  if (const std::set<int> late = ranks_reported_late(failure.all); !late.empty()) {
    blame_late_ranks(late, "never joined a collective, and the others timed out", job, culprit);
  } else if (!idle.empty() && idle.size() <= timed_out.size()) {
    blame_late_ranks(ranks_in(idle), "never entered a collective, though alive, and the others timed out",
                     job, culprit);
    culprit.evidence = {idle.front().evidence()};
  } else if (const std::set<HostName> hosts = hosts_in(stuck);
             hosts.size() == 1 && job.hosts.size() > 1 &&
             std::ranges::none_of(
                 stuck, [](const Sighting& one) { return one.printer->rank && one.printer->host.empty(); })) {
    const std::set<int> ranks = ranks_in(stuck);
    culprit = {
        .host = *hosts.begin(),
        .suspects = {*hosts.begin()},
        .ranks = {ranks.begin(), ranks.end()},
        .reasoning = fmt::format("Only on {} was the watchdog itself stuck, so suspect its GPU or driver. {}",
                                 *hosts.begin(), culprit.reasoning),
        .evidence = {stuck.front().evidence()}};
  } else if (timed_out.size() > 1 || (!timed_out.empty() && job.ranks)) {
    weigh_silence(timed_out, job, culprit);
  } else {
    culprit.reasoning +=
        " A rank that prints a timeout is a victim, and the log does not show which was late.";
  }
  return culprit;
}

std::optional<std::string> mismatch_among_timeouts(const Job& job) {
  using Calls = std::map<std::string, Sightings>;  // by operation and size
  std::map<std::pair<std::string_view, std::string_view>, Calls> by_collective;
  for (const Sighting& one : sightings_of_kinds(job, {event::collective_timeout})) {
    const auto detail = [&](const std::string& name) { return job_detail(*one.event, name); };
    const std::string_view operation = detail("operation");
    const bool has_size = operation == "ALLREDUCE" || operation == "BROADCAST";
    if (detail("group") == "other") {  // the lines do not tell this job's groups apart
      return std::nullopt;
    }
    if (!operation.empty() && operation != "SEND" && operation != "RECV" && operation != "COALESCED" &&
        !(has_size && detail("elements").empty())) {
      by_collective[{detail("group"), detail("sequence")}]
                   [has_size ? fmt::format("{} of {}", operation, detail("elements"))
                             : std::string(operation)]
                       .push_back(one);
    }
  }
  for (const auto& [collective, calls] : by_collective) {
    std::set<int> members;
    std::vector<std::string> parts;
    bool is_one_group = !collective.second.empty();
    for (const auto& [call, sightings] : calls) {
      std::set<int> own;
      for (const Sighting& one : sightings) {
        own.insert(one.printer->group_rank.value_or(-1));
      }
      is_one_group =
          is_one_group && std::ranges::none_of(own, [&](int rank) { return members.contains(rank); });
      members.insert(own.begin(), own.end());
      parts.push_back(fmt::format("{} in {}", ranks_in_words(own), call));
    }
    if (calls.size() > 1 && is_one_group) {
      return fmt::format("The ranks disagree on collective {}: {}.", collective.second,
                         list_in_words(parts, 4));
    }
  }
  return std::nullopt;
}

}  // namespace topotriage
