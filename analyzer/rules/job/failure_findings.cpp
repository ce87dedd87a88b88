// Words the failures of a job: one finding for each code, however many ranks printed it.
#include <algorithm>

#include "analyzer/rules/core/entry_words.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/job/job_findings.h"
#include "analyzer/rules/job/timeouts.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

constexpr std::string_view how_to_name_hosts =
    "To have the log name the host, rerun with NCCL_DEBUG=WARN and `srun --label`, or with "
    "`--output=%x-%j-%N.out`.";

Culprit culprit_of_failure(const JobFailure& failure, const std::vector<JobFailure>& all, const Job& job) {
  const Rule& entry = failure.entry();
  if (entry.code == code::job_collective_timeout) {
    return culprit_among_absent(failure, job);
  }
  if (entry.code == code::job_ended_by_scheduler || entry.event == event::cancelled_by_node_failure) {
    return {};
  }
  if (failure.tier == JobTier::path && entry.code != code::job_node_failed) {
    return culprit_among_paths(failure, job);
  }
  if (failure.tier == JobTier::peer) {
    Culprit culprit = culprit_among_peers(failure, job);
    if (entry.event == event::socket_refused) {  // a wrong interface does that too
      culprit.host.clear();
    }
    return culprit;
  }
  // Each side of a mismatch prints it, and so does each rank that waits for the store or is torn down.
  if (failure.tier == JobTier::waiting || failure.tier == JobTier::teardown ||
      entry.event == event::cuda_contained ||
      (entry.code == code::job_collective_mismatch && entry.event != event::recorded_culprit)) {
    const std::string who = printers_in_words(failure.leading);
    return {.reasoning = who.empty() ? "" : fmt::format("It was seen by {}.", who)};
  }
  return culprit_among_printers(failure, all, job);
}

void add_times_of_failure(const JobFailure& failure, JobFinding& made) {
  const JobEvent* last = nullptr;
  for (const Sighting& one : failure.all) {
    if (std::exchange(last, one.event) == one.event || !one.event->lines.first.when.local) {
      continue;
    }
    const auto keep = [](Moment& kept, const Moment& when, double direction) {
      kept = !kept.local || wall_seconds_between(kept, when).value_or(0) * direction > 0 ? when : kept;
    };
    keep(made.finding.first_seen, one.event->lines.first.when, -1);
    keep(made.finding.last_seen, one.event->lines.last.when, 1);
    keep(made.start, start_of_trouble(*one.event), -1);
  }
}

JobFinding& add_failure(const JobFailure& failure, Culprit culprit, JobFindings& findings) {
  constexpr size_t most_lines = 3;
  const FindingBuilder builder = add_job_finding(failure.entry(), findings);
  JobFinding& made = findings.back();
  Finding& finding = made.finding;
  word_from_entry(failure.entry(), {&failure.event().lines}, finding);
  if (culprit.is_late) {
    finding.message.clear();
  } else if (!finding.message.ends_with('.')) {
    finding.message += '.';
  }
  builder.say("{}", trim(culprit.reasoning)).cite(culprit.evidence).cite(failure.leading.front().evidence());
  finding.message = trim(finding.message);
  std::set<size_t> wordings = {failure.entry().wording};
  for (const Sighting& one : failure.all) {
    if (finding.evidence.size() < most_lines && wordings.insert(one.event->lines.rule->wording).second) {
      builder.cite(one.evidence());
    }
  }
  finding.host = culprit.host;
  if (culprit.gpu && failure.tier == JobTier::hardware && finding.code == code::gpu_memory_uncorrectable) {
    finding.devices = {*culprit.gpu};
  }
  finding.events = {failure.event().lines};
  made.culprit = std::move(culprit);
  made.printers = hosts_in(failure.all);
  add_times_of_failure(failure, made);
  return made;
}

std::optional<double> mebibytes_in(std::string_view size) {
  const std::optional<double> number = parse_leading_number(size);
  const double unit = size.ends_with("GiB") ? 1024 : size.ends_with("MiB") ? 1 : 0;
  return number ? std::optional(*number * unit) : std::nullopt;
}

// PyTorch says how much of the GPU is its own.
void note_other_user_of_gpu(const JobEvent& event, Finding& finding) {
  const auto size = [&](const std::string& name) {
    const auto current = mebibytes_in(job_detail(event, name));
    return current ? current : mebibytes_in(job_detail(event, "old_" + name));
  };
  constexpr double more_than_overhead = 4096;
  const double total = size("total").value_or(0);
  const double others =
      total - size("free").value_or(total) - size("own").value_or(total) - size("cached").value_or(0);
  if (others > std::max(more_than_overhead, total / 4)) {
    FindingBuilder(finding)
        .say("{:.0f} of the GPU's {:.0f} GiB are not PyTorch's own, so another process holds it.",
             others / 1024, total / 1024)
        .advise(Action::reconfigure,
                "Find the other process, which may be left from an earlier job or be a rank that chose the "
                "wrong GPU, and end it.")
        .run("nvidia-smi --query-compute-apps=gpu_bus_id,pid,used_memory --format=csv");
  }
}

void advise_on_cause(const JobFailure& failure, const Job& job, JobFinding& made) {
  Finding& finding = made.finding;
  const FindingBuilder builder(finding);
  const Culprit& culprit = made.culprit;
  const std::string ranks = ranks_in_words({culprit.ranks.begin(), culprit.ranks.end()});
  if (finding.event == event::torch_out_of_memory) {
    note_other_user_of_gpu(failure.event(), finding);
  } else if (finding.code == code::job_collective_timeout &&
             (!culprit.ranks.empty() || !culprit.host.empty())) {
    builder.advise(
        Action::collect_more,
        fmt::format(
            "Read the last output of {} and the kernel log of {}. If that is quiet, look for what held "
            "it up: its data loader, a checkpoint, or a branch that only it takes.",
            culprit.ranks.empty() ? "its ranks" : ranks, culprit.host.empty() ? "its host" : culprit.host));
  } else if (finding.event == event::rdma_retry_exceeded && !culprit.host.empty()) {
    builder.advise(
        Action::collect_more,
        fmt::format(
            "Keep {} out of the next run, and send its bundle: its kernel log and port counters tell a "
            "dead process from a bad link.",
            culprit.host));
  } else if (finding.event == event::rdma_retry_exceeded && !job.last_step) {
    finding.fix +=
        " If it fails at the first collective, there is no path: check the GID index, the routes, and that "
        "all ports are up.";
  }
  const bool needs_host = failure.tier == JobTier::hardware || finding.is_in(group::job_host_symptom) ||
                          (finding.code == code::job_collective_timeout && !culprit.ranks.empty());
  if (needs_host && culprit.suspects.empty() && made.printers.size() <= 1 &&
      finding.code != code::job_node_failed && finding.blames != Blames::application) {
    finding.fix += fmt::format(" {}", how_to_name_hosts);
  }
}

// Hardware that fails on two hosts of many is two faults, and each host must be seen to.
std::vector<JobFailure> split_hardware_by_host(const JobFailure& failure, const Job& job) {
  constexpr size_t most_separate = 8;
  const std::set<HostName> hosts = hosts_in(failure.all);
  const bool is_common = failure.entry().code != code::job_node_failed && is_on_most_hosts(hosts.size(), job);
  if (failure.tier != JobTier::hardware || hosts.size() < 2 || hosts.size() > most_separate || is_common) {
    return {failure};
  }
  std::vector<JobFailure> parts;
  for (const Sighting& one : failure.all) {
    auto part = std::ranges::find(parts, one.printer->host,
                                  [](const JobFailure& known) { return known.all.front().printer->host; });
    if (part == parts.end() && !one.printer->host.empty()) {
      parts.push_back({.tier = failure.tier, .leading = {one}, .all = {one}});
    } else if (part != parts.end()) {
      part->all.push_back(one);
      part->leading.push_back(one);
    }
  }
  return parts;
}

void reword_as(const Rule& entry, std::string message, JobFinding& made) {
  JobFindings drafts;
  Finding& draft = add_job_finding(entry, drafts).finding();
  draft.message = std::move(message);
  draft.evidence = std::move(made.finding.evidence);
  draft.events = std::move(made.finding.events);
  draft.first_seen = made.finding.first_seen;
  draft.last_seen = made.finding.last_seen;
  draft.host = made.finding.host;
  made.finding = std::move(draft);
}

void note_flapping_port(const Job& job, const Rulebook& rulebook, JobFinding& made) {
  if (made.finding.event != event::nccl_port_error || made.finding.host.empty()) {
    return;
  }
  // Every process on a host prints each event of a port, so the most that one process printed counts.
  std::map<std::pair<std::string_view, int>, uint64_t> by_port_and_process;
  std::string_view port;
  uint64_t times = 0;
  for (const JobEvent& event : job.events) {
    for (const Printer& printer : event.printers) {
      if (event.lines.kind == event::nccl_port_error && printer.host == made.finding.host &&
          printer.process) {
        const uint64_t count = by_port_and_process[{event.lines.variant, *printer.process}] += printer.lines;
        port = count > times ? std::string_view(event.lines.variant) : port;
        times = std::max(times, count);
      }
    }
  }
  // Old versions do not name the port, and two of a card may go down at once.
  if (times >= (port.empty() && !made.finding.first_seen.local && !job.last_step ? 3 : 2)) {
    reword_as(*rulebook.find_event(event::nccl_port_flapping),
              fmt::format("The link of {} on {} went down {} times while the job ran.",
                          port.empty() ? "an RDMA port" : port, made.finding.host, times),
              made);
  }
}

// Many of NCCL's warnings are harmless, so one that no entry knows needs some other sign of a failure.
bool is_lone_unknown_warning(const std::vector<JobFailure>& failures, const Job& job) {
  return failures.size() == 1 && failures.front().entry().event == event::nccl_unknown_warning &&
         !job.has_nccl_failed;
}

Culprit witnesses_only(const std::string& who) {
  return {.reasoning = who.empty() ? "" : fmt::format("It was seen by {}.", who)};
}

void add_cause_of_end(const JobFailure& cause, const std::vector<JobFailure>& failures, const Job& job,
                      const Rulebook& rulebook, JobFindings& findings) {
  JobFinding& made = add_failure(cause, culprit_of_failure(cause, failures, job), findings);
  made.tier = cause.tier;
  advise_on_cause(cause, job, made);
  note_flapping_port(job, rulebook, made);
}

void add_consequence_of_end(const JobFailure& consequence, size_t root, JobFindings& findings) {
  JobFinding& made = add_failure(consequence, witnesses_only(printers_in_words(consequence.all)), findings);
  made.tier = consequence.tier;
  made.finding.caused_by = root;
  FindingBuilder(made.finding).advise(Action::none, "Nothing of its own: it follows from the cause.");
}

Culprit culprit_of_survived(const JobFailure& failure, const std::vector<JobFailure>& survived,
                            const Job& job) {
  if (failure.tier <= JobTier::crash) {
    return culprit_among_printers(failure, survived, job);
  }
  return failure.tier == JobTier::path ? culprit_among_paths(failure, job)
                                       : witnesses_only(printers_in_words(failure.leading));
}

// The scheduler's ordinary stops, and what a program catches, say nothing of the hosts.
bool is_routine_failure(const JobFailure& failure, const Job& job) {
  return failure.tier == JobTier::scheduler || failure.tier == JobTier::vague ||
         failure.tier == JobTier::teardown ||
         (failure.entry().event == event::python_exception && job.restarts == 0);
}

void word_as_survived(const JobFailure& failure, const Job& job, Finding& finding) {
  const bool has_ended_attempt = job.restarts > 0 && failure.entry().severity == Severity::error;
  FindingBuilder(finding)
      .rate(is_routine_failure(failure, job) ? Severity::info : Severity::warning)
      .say("{}", has_ended_attempt ? "That was an earlier attempt: the job was started again."
                                   : "The job went on after it.");
}

}  // namespace

FindingBuilder add_job_finding(const Rule& entry, JobFindings& findings) {
  Verdicts draft(entry);
  findings.push_back(
      {.finding = std::move(draft.fail(Subject::host()).brief(std::string(entry.brief)).finding())});
  return FindingBuilder(findings.back().finding);
}

void find_job_failures(const Job& job, const std::vector<JobFailure>& failures, const Rulebook& rulebook,
                       JobFindings& findings) {
  if (is_lone_unknown_warning(failures, job)) {
    return;
  }
  const size_t root = findings.size();
  std::set<Code> codes;
  for (const JobFailure& failure : failures) {
    const bool is_first = &failure == &failures.front();
    const bool adds_nothing = failure.tier == JobTier::vague || failure.event().tier == JobTier::teardown;
    if (!codes.insert(failure.entry().code).second || (!is_first && adds_nothing)) {
      continue;
    }
    // Two local faults need not have one cause.
    const bool is_cause =
        is_first || (failure.tier == failures.front().tier && failure.tier <= JobTier::setup);
    const std::optional<std::string> mismatch =
        is_cause && failure.entry().code == code::job_collective_timeout ? mismatch_among_timeouts(job)
                                                                         : std::nullopt;
    if (mismatch) {
      JobFinding& made = add_failure(failure, {}, findings);
      reword_as(*rulebook.find_code(code::job_collective_mismatch), *mismatch, made);
      made.tier = JobTier::program;
    }
    for (const JobFailure& part : split_hardware_by_host(failure, job)) {
      if (is_cause && !mismatch) {
        add_cause_of_end(part, failures, job, rulebook, findings);
      } else {
        add_consequence_of_end(part, root, findings);
      }
    }
  }
  // What is mild in itself is an error once it has ended the job.
  const bool has_ended_job = std::ranges::any_of(
      failures, [](const JobFailure& failure) { return failure.entry().severity == Severity::error; });
  if (root < findings.size() && findings[root].finding.code != code::application_fault &&
      (has_ended_job || (job.has_nccl_failed && findings[root].finding.code == code::nccl_failed))) {
    findings[root].finding.severity = Severity::error;
  }
}

void find_survived_failures(const Job& job, const std::vector<JobFailure>& survived, const Rulebook& rulebook,
                            JobFindings& findings) {
  std::optional<size_t> root;
  for (const JobFailure& whole : survived) {
    for (const JobFailure& failure : split_hardware_by_host(whole, job)) {
      const bool is_local = failure.tier <= JobTier::crash;
      JobFinding& made = add_failure(failure, culprit_of_survived(failure, survived, job), findings);
      note_flapping_port(job, rulebook, made);
      const bool is_told_already =
          std::any_of(findings.begin(), findings.end() - 1, [&](const JobFinding& other) {
            return other.finding.code == made.finding.code && other.finding.host == made.finding.host;
          });
      if (is_told_already) {
        findings.pop_back();
        continue;
      }
      const bool is_routine = is_routine_failure(failure, job);
      word_as_survived(failure, job, made.finding);
      if (root && !is_local) {
        made.finding.caused_by = root;
        made.finding.action = Action::none;
      } else if (!is_routine) {
        root = root.value_or(findings.size() - 1);
      }
    }
  }
}

}  // namespace topotriage
