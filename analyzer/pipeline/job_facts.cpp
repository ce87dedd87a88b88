#include "analyzer/pipeline/job_facts.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analyzer/pipeline/path_hosts.h"
#include "analyzer/rules/job/failures.h"
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

// "gpu017" of "logs/train-4711-gpu017.err", as `--output=%x-%j-%N.err` makes it.
std::string last_numbered_word(std::string_view path) {
  const auto is_part_of_word = [](char c) { return is_letter(c) || is_digit(c); };
  std::string_view last;
  while (!path.empty()) {
    const std::string_view word = consume_while(path, is_part_of_word);
    last = word.size() > 1 && is_letter(word.front()) && is_digit(word.back()) ? word : last;
    consume_while(path, [&](char c) { return !is_part_of_word(c); });
  }
  return std::string(last.starts_with("worker") ? "" : last);  // which is as often a rank
}

std::map<std::string, HostName> hosts_of_job_files(const Facts& facts) {
  std::set<HostName> known;
  std::set<std::string> words;
  for (const auto& [name, logs] : facts.logs) {
    known.insert(name);
  }
  for (const JobLog& log : facts.jobs) {
    words.insert(last_numbered_word(log.source));
    for (const auto& [name, host] : log.hosts) {
      known.insert(name);
    }
  }
  const std::map<std::string, HostName> named = hosts_named_by_paths(words, known);
  std::map<std::string, HostName> hosts;
  for (const JobLog& log : facts.jobs) {
    // One file may be named after the job's first node, and hold all ranks.
    if (const auto host = named.find(last_numbered_word(log.source));
        host != named.end() && named.size() > 1) {
      hosts[log.source] = host->second;
    }
  }
  return hosts;
}

void give_event_to_hosts(const JobEvent& event, Facts& facts) {
  std::set<HostName> given;
  for (const Printer& printer : event.printers) {
    if (given.insert(printer.host).second) {
      LogEvent lines = event.lines;
      // A rank marks the line as a job's, which is about the host that it names wherever its file was found.
      lines.first = {printer.host, printer.rank.value_or(0), printer.when,
                     Sighting{&event, &printer}.evidence()};
      lines.last = lines.first;
      lines.count = printer.lines;
      facts.logs[printer.host].events.push_back(std::move(lines));
    }
  }
}

// On more hosts it is one finding of the job, and no machine is made for each.
void give_machine_faults_to_hosts(Job& job, Facts& facts) {
  constexpr size_t most_hosts = 4;
  const auto is_for_machine = [](const JobEvent& event) { return !event.tier && !event.is_survived; };
  std::map<Code, std::set<HostName>> hosts;
  for (const JobEvent& event : job.events) {
    for (const Printer& printer :
         is_for_machine(event) ? std::span(event.printers) : std::span<const Printer>()) {
      hosts[event.lines.rule->code].insert(printer.host);
    }
  }
  std::erase_if(job.events, [&](const JobEvent& event) {
    const std::set<HostName>& its_hosts = hosts[event.lines.rule->code];
    const size_t named = its_hosts.size() - its_hosts.count("");
    if (!is_for_machine(event) || event.printers.empty() || named > most_hosts ||
        is_on_most_hosts(named, job)) {
      return false;
    }
    JobEvent own = event;
    for (Printer& printer : own.printers) {  // PyTorch repeats NCCL's line without its prefix
      printer.host = printer.host.empty() && named == 1 ? *its_hosts.rbegin() : printer.host;
    }
    give_event_to_hosts(own, facts);
    return true;
  });
}

}  // namespace

std::optional<Job> take_job(Facts& facts, const Rulebook& rulebook) {
  std::erase_if(facts.jobs, [](const JobLog& log) {
    return !log.is_output && log.slurm_records.empty() && log.drained_nodes.empty();
  });
  if (facts.jobs.empty()) {
    return std::nullopt;
  }
  const std::map<std::string, HostName> hosts_of_files = hosts_of_job_files(facts);
  Job job = build_job(std::exchange(facts.jobs, {}), hosts_of_files, rulebook);
  give_machine_faults_to_hosts(job, facts);
  return job;
}

bool shows_a_machine(const Facts& facts) {
  std::set<std::string_view> of_jobs = {"job log", "dated log", "redaction note"};
  for (const Format& format : all_formats()) {
    if (format.is_of_job) {
      of_jobs.insert(format.name);
    }
  }
  return std::ranges::any_of(facts.sources, [&](const Source& source) {
    return std::ranges::any_of(source.formats,
                               [&](const std::string& format) { return !of_jobs.contains(format); });
  });
}

}  // namespace topotriage
