#include "analyzer/model/job/slurm_records.h"

#include <algorithm>

#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"
#include "parsers/rulebook/job_tier.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// Empty if no record is of the job that the log shows.
std::string id_among_records(const std::vector<SlurmRecord>& records, const Job& job) {
  for (const SlurmRecord& record : records) {
    const auto is_named_after_it = [&](std::string_view source) {
      return contains(base_name(source), "-" + record.job + ".");
    };
    if (record.job == job.id || std::ranges::any_of(job.output_sources, is_named_after_it)) {
      return record.job;
    }
  }
  // A task of an array has two numbers.
  const bool is_of_one_job = records.front().job == records.back().job;
  return job.id.empty() || (is_of_one_job && contains(records.back().job, "_")) ? records.back().job : "";
}

Event event_of_slurm_record(const SlurmRecord& record) {
  if (record.state == "OUT_OF_MEMORY") {  // the job's own row can hide it
    return event::step_out_of_memory;
  }
  if (record.state == "FAILED" || record.state == "CANCELLED") {
    const std::string_view signal = after(record.exit_code, ":");
    if (signal == "11" || signal == "7") {
      return signal == "11" ? event::rank_segfault : event::rank_bus_error;
    }
  }
  if (!record.step.empty()) {
    return {};
  }
  if (record.state == "NODE_FAIL" || record.state == "BOOT_FAIL") {
    return record.failed_node.empty() ? event::cancelled_by_node_failure : event::node_failure;
  }
  if (record.state == "TIMEOUT" || record.state == "DEADLINE") {
    return event::time_limit;
  }
  return record.state == "PREEMPTED"   ? event::preempted
         : record.state == "CANCELLED" ? event::cancelled
         : record.state == "FAILED"    ? event::job_failed
                                       : Event();
}

JobEvent slurm_record_as_event(const SlurmRecord& record, const Rule& rule) {
  const Origin origin{.host = record.failed_node, .when = record.end, .evidence = record.evidence};
  return {.lines = {.kind = rule.event,
                    .rule = &rule,
                    .count = 1,
                    .first = origin,
                    .last = origin,
                    .details = {{"status", std::string(before(record.exit_code, ":"))}}},
          .tier = job_tier_of(rule),
          .printers = {{.host = record.failed_node,
                        .when = record.end,
                        .line = record.evidence.line.value_or(0),
                        .text = record.evidence.text}}};
}

}  // namespace

void add_slurm_records(const std::vector<SlurmRecord>& records, const Rulebook& rulebook, Job& job) {
  const std::string id = records.empty() ? "" : id_among_records(records, job);
  if (id.empty()) {
    return;
  }
  job.id = id;
  job.is_shown = true;
  // A job that was requeued has its rows once for each attempt.
  const auto last_attempt = std::find_if(records.rbegin(), records.rend(), [&](const SlurmRecord& record) {
    return record.job == id && record.step.empty();
  });
  for (auto record = last_attempt == records.rend() ? records.begin() : last_attempt.base() - 1;
       record != records.end(); ++record) {
    if (record->job != id) {
      continue;
    }
    if (const Event kind = event_of_slurm_record(*record); !kind.empty()) {
      job.events.push_back(slurm_record_as_event(*record, *rulebook.find_event(kind)));
    }
    if (record->step.empty()) {
      job.has_finished |= record->state == "COMPLETED";
      for (const std::string& node : expand_hostlist(record->nodes).value_or(std::vector<std::string>())) {
        job.hosts.insert(node);
        job.shows_all_hosts = true;
      }
    }
  }
}

}  // namespace topotriage
