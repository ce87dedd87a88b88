// What listings and notes say of a job and its nodes.
#include <algorithm>
#include <map>

#include "analyzer/rules/core/entry_words.h"
#include "analyzer/rules/job/job_findings.h"
#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// sinfo cuts a reason at 20 characters.
Event event_of_drain_reason(std::string_view reason) {
  if (reason.starts_with("gres/gpu count")) {
    return event::node_gpus_low;
  }
  if (reason.starts_with("Not responding") || reason.starts_with("Node unexpectedly")) {
    return event::node_not_responding;
  }
  return reason.starts_with("Kill task failed") ? event::node_task_stuck
         : reason.starts_with("Low RealMemory") ? event::node_memory_low
                                                : event::node_drained;
}

// Slurm's line on a failed node may not name it, while its list of nodes does.
void name_failed_node(const std::set<HostName>& lost, const Evidence& evidence, JobFindings& findings) {
  for (JobFinding& made : findings) {
    if (made.finding.event == event::cancelled_by_node_failure && made.finding.host.empty() &&
        lost.size() == 1) {
      made.finding.host = *lost.begin();
      made.culprit = {.host = made.finding.host, .suspects = {made.finding.host}};
      FindingBuilder(made.finding)
          .say("Of the job's nodes, only {} does not respond.", made.finding.host)
          .cite(evidence);
    }
  }
}

void find_drained_nodes(const Job& job, const Rulebook& rulebook, JobFindings& findings) {
  for (const DrainedNodes& drained : job.drained_nodes) {
    std::set<HostName> nodes;
    for (const std::string& node : expand_hostlist(drained.nodes).value_or(std::vector{drained.nodes})) {
      if (!job.shows_all_hosts || job.hosts.contains(node)) {
        nodes.insert(node);
      }
    }
    const Rule& entry = *rulebook.find_event(event_of_drain_reason(drained.reason));
    if (entry.event == event::node_not_responding && job.shows_all_hosts) {
      name_failed_node(nodes, drained.evidence, findings);
    }
    if (nodes.empty()) {
      continue;
    }
    const LogEvent line{
        .kind = entry.event, .rule = &entry, .count = 1, .details = {{"reason", drained.reason}}};
    const FindingBuilder builder = add_job_finding(entry, findings).cite(drained.evidence);
    Finding& finding = builder.finding();
    word_from_entry(entry, {&line}, finding);
    finding.first_seen = drained.since;
    if (nodes.size() == 1) {
      finding.host = *nodes.begin();
    } else {
      builder.say("That holds for {}.", hosts_in_words(nodes));
    }
  }
}

// In one report of a running job, ranks always differ a little.
void find_hang_in_ras_reports(const Job& job, const Rulebook& rulebook, JobFindings& findings) {
  std::map<std::string_view, uint64_t> reports;
  for (const JobEvent* event : job.events_of(event::ras_mismatch)) {
    uint64_t& count = reports[event->lines.variant];
    count += event->lines.count;
    if (count < 2) {
      continue;
    }
    const std::vector<std::string_view> hosts = split_words(job_detail(*event, "hosts"));
    const FindingBuilder finding =
        add_job_finding(*rulebook.find_code(code::job_collective_timeout), findings)
            .say("Two reports of NCCL's RAS show the same counts, so the job hangs.")
            .cite(event->lines.last.evidence);
    JobFinding& made = findings.back();
    made.tier = JobTier::waiting;
    made.culprit.suspects.assign(hosts.begin(), hosts.end());
    made.finding.host = hosts.size() == 1 ? HostName(hosts.front()) : HostName();
    for (const std::string_view rank : split_words(job_detail(*event, "ranks"))) {
      made.culprit.ranks.push_back(parse_integer(rank).value_or(0));
    }
    if (!hosts.empty()) {
      finding
          .say("Furthest behind, at operation {}: {} on {}.", job_detail(*event, "operation"),
               ranks_in_words({made.culprit.ranks.begin(), made.culprit.ranks.end()}),
               list_in_words(made.culprit.suspects))
          .advise(Action::collect_more,
                  "Look at those processes (`py-spy dump`), and at their host's kernel log.");
    }
    return;
  }
}

void find_unknown_errors(const Job& job, const Rulebook& rulebook, JobFindings& findings) {
  std::vector<const JobEvent*> errors = job.events_of(event::nccl_unknown_warning);
  errors = errors.empty() ? job.events_of(event::job_unknown_error) : errors;
  if (errors.empty() ||
      std::ranges::any_of(findings, [](const JobFinding& made) { return made.tier.has_value(); })) {
    return;
  }
  const LogEvent& lines = errors.front()->lines;
  add_job_finding(*rulebook.find_code(code::unexplained_error), findings)
      .say("The job printed {} that no rule knows.", count_of(lines.count, "alarming line"))
      .cite(lines.last.evidence)
      .cite(lines.first.evidence);
}

}  // namespace

void find_states_of_job(const Job& job, const Rulebook& rulebook, JobFindings& findings) {
  find_hang_in_ras_reports(job, rulebook, findings);
  find_drained_nodes(job, rulebook, findings);
  find_unknown_errors(job, rulebook, findings);
}

}  // namespace topotriage
