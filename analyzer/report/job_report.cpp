#include "analyzer/report/job_report.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "analyzer/report/phrases.h"
#include "analyzer/rules/job/culprit.h"
#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string opening_sentence(std::string_view text) {
  const size_t end = text.find(". ");
  return std::string(end == std::string_view::npos ? text : text.substr(0, end + 1));
}

std::string place_of_job_fault(const Diagnosis& diagnosis) {
  const JobSummary& job = *diagnosis.job;
  const Finding& first = diagnosis.findings.front();
  std::vector<std::string> parts;
  if (!first.host.empty()) {
    parts.push_back(first.host);
  } else if (!job.suspects.empty()) {
    parts.push_back("no one host is proven; in doubt: " + list_in_words(job.suspects, 4));
  } else {
    parts.emplace_back(first.blames == Blames::scheduler ? "no host is at fault"
                                                         : "the input shows no host to blame");
  }
  if (!job.suspect_ranks.empty()) {
    const std::string ranks = ranks_in_words({job.suspect_ranks.begin(), job.suspect_ranks.end()});
    parts.push_back(first.host.empty() ? "look at " + ranks : ranks);
  }
  std::ranges::move(blamed_part_phrases(diagnosis.host_of(first).machine, first), std::back_inserter(parts));
  return fmt::format("{}", fmt::join(parts, first.host.empty() ? "; " : ", "));
}

std::string who_of_moment(const JobMoment& moment) {
  std::string hosts = moment.hosts.empty() ? "" : hosts_in_words({moment.hosts.begin(), moment.hosts.end()});
  if (moment.ranks == 0) {
    return hosts;
  }
  return count_of(moment.ranks, "rank") + (hosts.empty() ? "" : " on " + hosts);
}

}  // namespace

std::string job_title(const JobSummary& job) {
  return job.id.empty() ? "job" : "job " + job.id;
}

std::string job_subtitle(const JobSummary& job) {
  std::vector<std::string> parts = {job.outcome == JobOutcome::unknown ? "its end is not shown"
                                                                       : std::string(to_string(job.outcome))};
  std::string hosts = count_of(job.hosts.size(), "host") + (job.shows_all_hosts ? "" : " seen");
  if (job.ranks) {
    parts.push_back(count_of(static_cast<size_t>(*job.ranks), "rank") +
                    (job.hosts.empty() ? "" : (job.shows_all_hosts ? " on " : ", ") + hosts));
  } else if (!job.hosts.empty()) {
    parts.push_back(hosts);
  }
  if (job.restarts > 0) {
    parts.push_back(count_of(static_cast<size_t>(job.restarts), "restart"));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::vector<std::pair<std::string, std::string>> job_answers(const Diagnosis& diagnosis) {
  if (diagnosis.findings.empty() || diagnosis.verdict < Verdict::warning) {
    return {};
  }
  const Finding& first = diagnosis.findings.front();
  return {
      {"what", opening_sentence(first.message)},
      {"where", place_of_job_fault(diagnosis)},
      {"blames", std::string(first.blames == Blames::unknown ? "not known yet" : to_string(first.blames))},
      {"do", fmt::format("{}: {}", to_string(first.action), opening_sentence(first.fix))}};
}

Table account_table(const JobSummary& job) {
  if (job.account.size() < 2) {
    return {};
  }
  const bool has_times =
      std::ranges::any_of(job.account, [](const JobMoment& moment) { return moment.when.local.has_value(); });
  Table table = {{"Stage", "When", "What", "Who"}};
  for (const JobMoment& moment : job.account) {
    const std::string when = moment.when.local ? moment_phrase({.local = moment.when.local}) : "";
    table.push_back({std::string(to_string(moment.role)), when, moment.what, who_of_moment(moment)});
  }
  if (!has_times) {
    for (std::vector<std::string>& row : table) {
      row.erase(row.begin() + 1);
    }
  }
  return table;
}

std::vector<HostVerdict> verdicts_of_hosts(const Diagnosis& diagnosis) {
  std::map<HostName, HostVerdict> hosts;
  std::set<std::string> machines;
  for (const Diagnosis& host : diagnosis.each_host()) {
    // The one host of an input that names none is not shown as a host.
    if (host.machine.host.name || !diagnosis.hosts.empty()) {
      const HostName name = host.machine.host.name.value_or("");
      hosts[name] = {name, host.verdict, host.action()};
      machines.insert(short_host_name(name));
    }
  }
  const auto add_host_of_job = [&](const HostName& name) {
    return name.empty() || machines.contains(short_host_name(name))
               ? nullptr
               : &hosts.try_emplace(name, HostVerdict{name}).first->second;
  };
  if (diagnosis.job) {
    std::ranges::for_each(diagnosis.job->hosts, add_host_of_job);
  }
  for (const Finding& finding : diagnosis.findings) {
    if (HostVerdict* host = finding.severity == Severity::info ? nullptr : add_host_of_job(finding.host)) {
      host->verdict =
          std::max(host->verdict, finding.severity == Severity::error ? Verdict::fault : Verdict::warning);
      host->action = std::max(host->action, finding.action);
    }
  }
  std::vector<HostVerdict> sorted;
  sorted.reserve(hosts.size());
  for (auto& [name, host] : hosts) {
    sorted.push_back(std::move(host));
  }
  return sorted;
}

}  // namespace topotriage
