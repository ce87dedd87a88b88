#include "analyzer/model/job/job.h"

#include <algorithm>
#include <utility>

#include "analyzer/model/job/rank_map.h"
#include "analyzer/model/job/slurm_records.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

void merge_nccl_host(NcclHost& all, NcclHost more) {
  for (const auto field :
       {&NcclHost::network, &NcclHost::socket_interface, &NcclHost::version, &NcclHost::cuda_driver}) {
    all.*field = all.*field ? all.*field : more.*field;
  }
  all.adapters = all.adapters ? all.adapters : more.adapters;
  all.adapters_without_gdr.merge(more.adapters_without_gdr);
  all.channel_by_shared_memory =
      all.channel_by_shared_memory ? all.channel_by_shared_memory : more.channel_by_shared_memory;
  all.has_channel_by_p2p |= more.has_channel_by_p2p;
  all.has_channel_by_network |= more.has_channel_by_network;
  all.has_channel_by_gdr |= more.has_channel_by_gdr;
}

void add_job_log(JobLog& log, RankMap& map, Job& job) {
  if (log.is_output) {
    job.output_sources.insert(log.source);
    job.is_shown = true;
  }
  if (std::string_view name = base_name(log.source); job.id.empty() && consume(name, "slurm-")) {
    job.id = parse_integer(before(name, ".")) ? before(name, ".") : "";
  }
  for (JobEvent& event : log.events) {
    const bool is_from_launcher =
        event.lines.rule->is_in(group::job_end) || event.lines.details.contains("tasks");
    for (Printer& printer : event.printers) {
      const bool is_named = !printer.host.empty();
      map.complete(printer, log.source, is_from_launcher);
      if (is_named || !printer.rank) {  // the hosts of ranks are added at once, later
        job.hosts.insert(printer.host);
      }
    }
    job.id = job.id.empty() ? std::string(job_detail(event, "job")) : job.id;
    job.has_finished |= event.lines.kind == event::job_finished;
    job.events.push_back(std::move(event));
  }
  for (auto& [name, host] : log.hosts) {
    job.spans_hosts |= host.has_channel_by_network;
    job.hosts.insert(map.host_named(name));
    merge_nccl_host(job.nccl[map.host_named(name)], std::move(host));
  }
  const auto is_later = [&] { return wall_seconds_between(job.last_step->when, log.last_step->when) > 0.0; };
  if (log.last_step && (!job.last_step || is_later())) {
    job.last_step = log.last_step;
  }
  job.spans_hosts |= log.nodes_in_communicator > 1;
  job.has_nccl_failed |= log.has_nccl_failed;
  job.restarts = std::max(job.restarts, log.restarts);
  job.has_finished |= !log.benchmarks.empty() && log.benchmarks.back().is_finished;
  std::ranges::move(log.benchmarks, std::back_inserter(job.benchmarks));
  std::ranges::move(log.drained_nodes, std::back_inserter(job.drained_nodes));
}

void add_places_of_ranks(const RankMap& map, Job& job) {
  job.ranks = map.ranks();
  job.places = map.places();
  std::map<std::pair<HostName, std::optional<int>>, int> ranks_by_device;
  for (const auto& [rank, place] : job.places) {
    job.hosts.insert(place.host);
    ranks_by_device[{place.host, place.cuda_device}] = rank;
  }
  for (const auto& [task, host] : map.task_hosts()) {
    job.hosts.insert(host);
  }
  job.hosts.erase("");
  job.shows_all_hosts |= job.ranks == static_cast<int>(job.places.size()) && !job.hosts.empty();
  job.spans_hosts |= job.hosts.size() > 1;
  for (JobEvent& event : job.events) {
    for (Printer& printer : event.printers) {
      if (printer.host.empty() && job.shows_all_hosts && job.hosts.size() == 1 &&
          event.tier != JobTier::scheduler) {
        printer.host = *job.hosts.begin();
      }
      if (!printer.rank && printer.cuda_device) {
        const auto known = ranks_by_device.find({printer.host, printer.cuda_device});
        printer.rank = known == ranks_by_device.end() ? std::nullopt : std::optional(known->second);
      }
    }
  }
}

// PyTorch's stamps have no year.
void add_years_of_job(Job& job) {
  const auto dated =
      std::ranges::find_if(job.events, [](const JobEvent& event) { return event.lines.first.when.has_year; });
  const Moment reference = dated != job.events.end() ? dated->lines.first.when
                           : job.last_step           ? job.last_step->when
                                                     : Moment{};
  for (JobEvent& event : job.events) {
    for (Moment* when : {&event.lines.first.when, &event.lines.last.when}) {
      *when = reference.has_year && when->local ? in_year_near(*when, reference) : *when;
    }
  }
}

// The order of lines cannot show it where errors and steps are in different files, or no step is printed.
void mark_survived_by_clock(Job& job) {
  constexpr double more_than_skew = 60;
  constexpr double longer_than_retries = 600;
  std::optional<Moment> first_error;
  for (const JobEvent& event : job.events) {
    const bool is_error =
        event.tier != JobTier::note && !event.is_survived && event.lines.rule->severity == Severity::error;
    if (const Moment start = start_of_trouble(event);
        is_error && start.local && (!first_error || wall_seconds_between(start, *first_error) > 0.0)) {
      first_error = start;
    }
  }
  for (JobEvent& event : job.events) {
    const Moment& last = event.lines.last.when;
    const bool is_mild = event.lines.rule->severity != Severity::error && event.tier != JobTier::program;
    event.is_survived |=
        event.tier != JobTier::note &&
        ((job.last_step && wall_seconds_between(last, job.last_step->when) > more_than_skew) ||
         (is_mild && first_error && wall_seconds_between(last, *first_error) > longer_than_retries));
  }
}

// A traceback has no time of its own. It shares the fate of the dated errors below it in its file; and if the
// job got past all of those and finished, so did the rest.
void mark_undated_as_survived(Job& job) {
  std::map<std::string_view, uint64_t> last_survived_lines;
  bool has_dated_failure = false;
  for (const JobEvent& event : job.events) {
    if (event.tier == JobTier::note || !event.lines.last.when.local ||
        event.lines.rule->severity != Severity::error) {
      continue;
    }
    has_dated_failure |= !event.is_survived;
    if (event.is_survived) {
      uint64_t& last = last_survived_lines[event.lines.last.evidence.source];
      last = std::max(last, event.lines.last.evidence.line.value_or(0));
    }
  }
  const bool is_all_over = job.has_finished && !has_dated_failure && !last_survived_lines.empty();
  for (JobEvent& event : job.events) {
    const Evidence& line = event.lines.last.evidence;
    const auto last = last_survived_lines.find(line.source);
    if (event.tier != JobTier::note && !event.lines.last.when.local) {
      event.is_survived |= is_all_over || (last != last_survived_lines.end() && line.line < last->second);
    }
    job.restarts = std::max(job.restarts, event.is_survived && event.tier == JobTier::exit ? 1 : 0);
  }
}

}  // namespace

Job build_job(std::vector<JobLog> logs, const std::map<std::string, HostName>& hosts_of_files,
              const Rulebook& rulebook) {
  std::ranges::sort(logs, {}, &JobLog::source);
  RankMap map(logs, hosts_of_files);
  Job job;
  std::vector<SlurmRecord> records;
  int destroyed = 0;
  for (JobLog& log : logs) {
    add_job_log(log, map, job);
    std::ranges::move(log.slurm_records, std::back_inserter(records));
    destroyed += log.communicator_size == map.ranks() ? log.communicators_destroyed : 0;
  }
  job.has_finished |= map.ranks() && destroyed >= *map.ranks();
  std::set<HostName> seen_hosts = std::exchange(job.hosts, {});
  add_slurm_records(records, rulebook, job);
  for (const HostName& node : job.hosts) {
    seen_hosts.insert(map.host_named(node));
  }
  job.hosts = std::move(seen_hosts);
  add_places_of_ranks(map, job);
  add_years_of_job(job);
  mark_survived_by_clock(job);
  mark_undated_as_survived(job);
  return job;
}

std::vector<const JobEvent*> Job::events_of(Event kind) const {
  std::vector<const JobEvent*> found;
  for (const JobEvent& event : events) {
    if (event.lines.kind == kind && !event.is_survived) {
      found.push_back(&event);
    }
  }
  return found;
}

HostName Job::host_of_rank(int rank) const {
  const auto place = places.find(rank);
  return place == places.end() ? HostName() : place->second.host;
}

std::optional<Address> Job::gpu_of(const Printer& printer) const {
  const auto place = places.find(printer.rank.value_or(-1));
  return place != places.end() && place->second.host == printer.host ? place->second.gpu : std::nullopt;
}

std::string_view job_detail(const JobEvent& event, const std::string& name) {
  const auto detail = event.lines.details.find(name);
  return detail == event.lines.details.end() ? std::string_view() : detail->second;
}

Moment start_of_trouble(const JobEvent& event) {
  Moment start = event.lines.first.when;
  if (start.local) {
    *start.local -= std::chrono::milliseconds(parse_integer(job_detail(event, "waited_ms")).value_or(0));
  }
  return start;
}

}  // namespace topotriage
