#include "analyzer/model/job/rank_map.h"

#include <algorithm>
#include <set>
#include <span>

#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// The same for "run/gpu7.out" and "run/gpu7.err", and for "3/stdout.log" and "3/stderr.log".
std::string stem_of_job_file(std::string_view source) {
  std::string stem(source);
  for (const std::string_view stream : {"stdout", "stderr", ".out", ".err", ".gz"}) {
    if (const size_t at = stem.rfind(stream); at != std::string::npos) {
      stem.erase(at, stream.size());
    }
  }
  return stem;
}

// "rank12.log", "train.rank_12.err".
std::optional<int> rank_of_job_file(std::string_view source) {
  const size_t at = source.rfind("rank");
  if (at == std::string_view::npos || source.substr(0, at).ends_with("local_") ||
      source.substr(0, at).ends_with("node_")) {
    return std::nullopt;
  }
  std::string_view rest = source.substr(at + 4);
  consume_while(rest, [](char c) { return c == '-' || c == '_' || c == '.'; });
  return parse_integer(consume_while(rest, is_digit));
}

int highest_rank_seen(const std::vector<JobLog>& logs) {
  int highest = -1;
  for (const JobLog& log : logs) {
    highest = std::max(highest, log.rank_hosts.empty() ? -1 : log.rank_hosts.rbegin()->first);
    for (const JobEvent& event : log.events) {
      for (const Printer& printer : event.printers) {
        highest = std::max(highest, printer.rank.value_or(-1));
      }
    }
  }
  return highest;
}

int stated_job_size(const std::vector<JobLog>& logs) {
  int size = 0;
  for (const JobLog& log : logs) {
    for (const JobEvent& event : log.events) {
      if (event.lines.kind == event::job_size) {
        size = std::max(size, parse_integer(event.lines.variant).value_or(0));
      }
    }
    for (const BenchmarkRun& run : log.benchmarks) {
      size = std::max(size, run.ranks);
    }
  }
  return size;
}

}  // namespace

RankMap::RankMap(const std::vector<JobLog>& logs, const std::map<std::string, HostName>& hosts_of_files) {
  learn_names(logs);
  place_by_communicator(logs);
  place_by_labels(logs);
  place_by_files(logs, hosts_of_files);
}

const HostName& RankMap::host_named(const std::string& name) {
  const auto [entry, is_new] = resolved_.try_emplace(name);
  if (is_new) {
    entry->second = names_.resolve(name);
  }
  return entry->second;
}

void RankMap::learn_names(const std::vector<JobLog>& logs) {
  const auto add = [&](const HostName& name) {
    if (resolved_.try_emplace(name).second) {
      names_.add(name);
    }
  };
  for (const JobLog& log : logs) {
    for (const auto& [name, host] : log.hosts) {
      add(name);
      for (const std::string& address : host.addresses) {
        names_.add_address(address, name);
      }
    }
    for (const auto* labels : {&log.rank_hosts, &log.task_hosts}) {
      for (const auto& [number, name] : *labels) {
        add(name);
      }
    }
    for (const JobEvent& event : log.events) {
      for (const Printer& printer : event.printers) {
        add(printer.host);
        add(printer.peer);
      }
    }
  }
  resolved_.clear();
}

// NCCL numbers ranks within each communicator, so only one that spans the job gives the job's numbers.
void RankMap::place_by_communicator(const std::vector<JobLog>& logs) {
  int size = 0;
  for (const JobLog& log : logs) {
    size = std::max(size, log.communicator_size);
  }
  const int highest_rank = highest_rank_seen(logs);
  const int stated_size = stated_job_size(logs);
  bool spans_job = size > highest_rank && size >= stated_size;
  for (const JobLog& log : logs) {
    if (log.communicator_size != size) {
      continue;
    }
    spans_job = spans_job && !log.is_communicator_mixed;
    for (auto [rank, place] : log.communicator) {
      place.host = host_named(place.host);
      const auto [known, is_new] = places_.try_emplace(rank, place);
      spans_job =
          spans_job && known->second.host == place.host && known->second.cuda_device == place.cuda_device;
    }
  }
  if (!spans_job) {
    places_.clear();
  }
  if (const int known_size = spans_job ? size : stated_size; known_size > std::max(highest_rank, 0)) {
    ranks_ = known_size;
  }
}

void RankMap::place(int rank, const HostName& host) {
  if (!host.empty()) {
    HostName& known = places_[rank].host;
    known = known.empty() ? host : known;
  }
}

void RankMap::place_by_labels(const std::vector<JobLog>& logs) {
  for (const JobLog& log : logs) {
    for (const auto& [task, name] : log.task_hosts) {
      const auto [known, is_new] = task_hosts_.try_emplace(task, host_named(name));
      if (known->second != host_named(name)) {
        known->second.clear();
      }
    }
    for (const auto& [rank, name] : log.rank_hosts) {
      place(rank, host_named(name));
    }
  }
  for (const JobLog& log : logs) {
    for (const auto& [rank, task] : log.rank_tasks) {
      if (const auto known = task_hosts_.find(task); known != task_hosts_.end()) {
        place(rank, known->second);
      }
    }
  }
}

// A file in which NCCL shows one host is that host's, if other files are other hosts' in the same way.
void RankMap::place_by_files(const std::vector<JobLog>& logs,
                             const std::map<std::string, HostName>& hosts_of_files) {
  std::set<HostName> sole_hosts;
  for (const JobLog& log : logs) {
    if (log.hosts.size() - log.hosts.count("") == 1) {
      const HostName& host = host_named(log.hosts.rbegin()->first);
      file_hosts_[stem_of_job_file(log.source)] = host;
      sole_hosts.insert(host);
    }
  }
  if (sole_hosts.size() < 2) {
    file_hosts_.clear();
  }
  for (const JobLog& log : logs) {
    const auto named = hosts_of_files.find(log.source);
    if (named != hosts_of_files.end() && log.hosts.size() <= 1) {
      file_hosts_.try_emplace(stem_of_job_file(log.source), host_named(named->second));
    }
  }
  for (const JobLog& log : logs) {
    const auto file = file_hosts_.find(stem_of_job_file(log.source));
    for (const JobEvent& event : file == file_hosts_.end() ? std::span<const JobEvent>() : log.events) {
      for (const Printer& printer : event.printers) {
        if (printer.rank && printer.host.empty() && !event.lines.details.contains("rank")) {
          place(*printer.rank, file->second);
        }
      }
    }
  }
}

void RankMap::complete(Printer& printer, const std::string& source, bool is_from_launcher) {
  printer.host = printer.host.empty() ? printer.host : host_named(printer.host);
  printer.peer = printer.peer.empty() ? printer.peer : host_named(printer.peer);
  if (!printer.rank && !is_from_launcher) {
    printer.rank = rank_of_job_file(source);
  }
  if (!printer.host.empty()) {
    return;
  }
  if (const auto place = places_.find(printer.rank.value_or(-1));
      place != places_.end() && !place->second.host.empty()) {
    printer.host = place->second.host;
    return;
  }
  if (const auto task = task_hosts_.find(printer.task.value_or(-1)); task != task_hosts_.end()) {
    printer.host = task->second;
  }
  if (printer.host.empty() && !is_from_launcher && !file_hosts_.empty()) {
    const auto file = file_hosts_.find(stem_of_job_file(source));
    printer.host = file == file_hosts_.end() ? HostName() : file->second;
  }
}

}  // namespace topotriage
