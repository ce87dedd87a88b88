#include "analyzer/rules/job/judge_job.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analyzer/rules/core/advice.h"
#include "analyzer/rules/core/root_cause.h"
#include "analyzer/rules/job/account.h"
#include "analyzer/rules/job/host_causes.h"
#include "analyzer/rules/job/job_checks.h"
#include "parsers/facts/hostlist.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

size_t root_of_finding(const std::vector<Finding>& findings, size_t position) {
  while (findings[position].caused_by) {
    position = *findings[position].caused_by;
  }
  return position;
}

class JobJudge {
 public:
  JobJudge(const Job& job, const Rulebook& rulebook, const Policy& policy, Diagnosis& diagnosis)
      : job_(job), rulebook_(rulebook), policy_(policy), diagnosis_(diagnosis), all_(diagnosis.findings) {}

  void judge(bool has_machine) {
    const bool has_figure = find_own();
    drop_ignored();
    join_to_hosts();
    const std::optional<Finding> cause_on_host =
        cause_on_host_ ? std::optional(all_[*cause_on_host_]) : std::nullopt;
    put_end_of_job_first();
    JobSummary summary = summarize(has_machine);
    summary.account = account_of_job(job_, survived_, failures_,
                                     cause_on_host && !failures_.empty() ? &*cause_on_host : nullptr);
    tally_job_checks(job_, own_, summary, has_figure, diagnosis_);
    decide_verdict(summary);
    turn_to_first_host(has_machine);
    if (job_.is_shown) {
      diagnosis_.job = std::move(summary);
    }
  }

 private:
  bool find_own() {
    std::set<HostName> hosts_with_rdma;
    for (const Diagnosis& host : diagnosis_.each_host()) {
      if (!host.machine.rdma_ports.empty() || !host.machine.nic_boards.empty()) {
        hosts_with_rdma.insert(name_in_job(host.machine.host.name.value_or(""), job_).value_or(""));
      }
    }
    find_job_failures(job_, failures_, rulebook_, own_);
    find_slow_transports(job_, rulebook_, hosts_with_rdma, own_);
    const bool has_figure = find_benchmark_faults(job_, rulebook_, own_);
    find_survived_failures(job_, survived_, rulebook_, own_);
    find_states_of_job(job_, rulebook_, own_);
    for (const JobEvent& event : job_.events) {
      const std::string note(event.lines.rule->harmless);
      if (!note.empty() && std::ranges::count(diagnosis_.harmless, note) == 0) {
        diagnosis_.harmless.push_back(note);
      }
    }
    return has_figure;
  }

  // The host's own diagnosis, if the input has one.
  Diagnosis* diagnosis_of(const HostName& host) const {
    const std::span hosts =
        diagnosis_.hosts.empty() ? std::span(&diagnosis_, 1) : std::span(diagnosis_.hosts);
    const auto found = std::ranges::find_if(hosts, [&](const Diagnosis& one) {
      return !host.empty() && is_same_host(one.machine.host.name.value_or(""), host);
    });
    return found == hosts.end() ? nullptr : &*found;
  }

  // What followed from an ignored finding is ignored with it.
  void drop_ignored() {
    JobFindings kept;
    std::map<size_t, size_t> new_positions;
    for (JobFinding& made : own_) {
      const Diagnosis* host = diagnosis_of(made.finding.host);
      const Machine& machine = host == nullptr ? no_machine_ : host->machine;
      Finding& finding = made.finding;
      finding.host = machine.host.name.value_or(finding.host);
      if (!finding.host.empty()) {
        fit_advice_to_machine(machine, finding);
      }
      const std::optional<size_t> cause = std::exchange(finding.caused_by, std::nullopt);
      if (!apply_policy(policy_, machine, finding) || (cause && !new_positions.contains(*cause))) {
        diagnosis_.ignored.push_back(std::move(finding));
        continue;
      }
      finding.caused_by = cause ? std::optional(new_positions[*cause]) : std::nullopt;
      new_positions[static_cast<size_t>(&made - own_.data())] = kept.size();
      kept.push_back(std::move(made));
    }
    own_ = std::move(kept);
  }

  void join_to_hosts() {
    first_own_ = all_.size();
    std::vector<std::optional<size_t>> causes;
    for (JobFinding& made : own_) {
      if (!made.start.local && made.tier) {  // a traceback has no time, but the lines that follow from it do
        const auto dated = std::ranges::find_if(
            own_, [](const JobFinding& other) { return other.tier && other.start.local; });
        made.start = dated == own_.end() ? Moment{} : dated->start;
      }
      causes.push_back(made.finding.caused_by ? first_own_ + *made.finding.caused_by
                                              : find_cause_on_hosts(made, all_, job_, rulebook_));
    }
    for (size_t i = 0; i < own_.size(); ++i) {
      Finding finding = own_[i].finding;
      finding.caused_by = causes[i] ? causes[i] : slowdown_behind(finding);
      if (causes[i] && *causes[i] < first_own_) {
        explain_by_host(root_of_finding(all_, *causes[i]), own_[i], finding);
      }
      all_.push_back(std::move(finding));
    }
  }

  std::optional<size_t> slowdown_behind(const Finding& finding) const {
    const auto slowdown = std::ranges::find_if(
        own_, [](const JobFinding& made) { return made.finding.is_in(group::job_slowdown) && !made.tier; });
    return finding.code == code::bandwidth_low && slowdown != own_.end()
               ? std::optional(first_own_ + static_cast<size_t>(slowdown - own_.begin()))
               : std::nullopt;
  }

  // The host's finding leads, with evidence from both files.
  void explain_by_host(size_t root, const JobFinding& made, Finding& effect) {
    Finding& cause = all_[root];
    const FindingBuilder builder(cause);
    if (!effect.evidence.empty() && std::ranges::count(cause.evidence, effect.evidence.front()) == 0) {
      cause.evidence.insert(cause.evidence.begin() + std::min<ptrdiff_t>(2, std::ssize(cause.evidence)),
                            effect.evidence.front());
    }
    if (made.tier && !cause_on_host_) {
      cause_on_host_ = root;
      const bool is_timed = wall_seconds_between(cause.first_seen, made.start).has_value();
      if (!is_printed_by_job(cause, job_)) {
        builder.say("{}",
                    is_timed
                        ? "It happened as the job failed, and is what ended it."
                        : "That is the likely end of the job, though the logs share no clock to prove it.");
      }
      if (cause.action == Action::none) {
        const Rule& definition = *rulebook_.find_code(cause.code);
        builder.advise(definition.action, definition.fix);
      }
      if (cause.code != code::application_fault && effect.severity == Severity::error) {
        builder.rate(Severity::error);
        apply_policy(policy_, no_machine_, cause);
      }
    }
    FindingBuilder(effect).advise(Action::none, "Nothing of its own: it follows from the cause.");
  }

  void put_end_of_job_first() {
    std::vector<Severity> worst(all_.size(), Severity::info);
    std::vector<int> closeness(all_.size(), 2);  // to the job's end
    for (size_t position = 0; position < all_.size(); ++position) {
      const size_t root = root_of_finding(all_, position);
      const bool is_own = position >= first_own_;
      const bool is_failure =
          is_own ? own_[position - first_own_].tier.has_value() : is_printed_by_job(all_[position], job_);
      worst[root] = std::max(worst[root], all_[position].severity);
      has_failed_ |= is_failure && (all_[position].severity == Severity::error ||
                                    all_[position].code == code::application_fault);
      closeness[root] =
          std::min(closeness[root], is_failure                                                          ? 0
                                    : is_own && job_.is_shown && !all_[position].is_in(group::job_node) ? 1
                                                                                                        : 2);
    }
    std::vector<size_t> roots;
    for (size_t position = 0; position < all_.size(); ++position) {
      if (!all_[position].caused_by) {
        roots.push_back(position);
      }
    }
    std::ranges::stable_sort(roots, {}, [&](size_t root) {
      const bool has_ended_job = has_failed_ && closeness[root] == 0;
      return std::tuple(!has_ended_job, -static_cast<int>(worst[root]), closeness[root],
                        has_ended_job && all_[root].blames != Blames::hardware);
    });
    is_first_of_job_ =
        !roots.empty() && closeness[roots.front()] < 2 && all_[roots.front()].severity != Severity::info;
    first_root_ = roots.empty() ? 0 : roots.front();
    all_ = in_order_of_roots(std::move(all_), roots);
  }

  JobSummary summarize(bool has_machine) const {
    JobSummary summary{.id = job_.id,
                       .outcome = has_failed_ || (own_.empty() && !failures_.empty()) ? JobOutcome::failed
                                  : job_.has_finished                                 ? JobOutcome::completed
                                                                                      : JobOutcome::unknown,
                       .ranks = job_.ranks,
                       .hosts = {job_.hosts.begin(), job_.hosts.end()},
                       .shows_all_hosts = job_.shows_all_hosts,
                       .restarts = job_.restarts,
                       .has_machine = has_machine};
    if (!is_first_of_job_) {
      return summary;
    }
    const HostName& host = all_.front().host;
    if (!host.empty()) {
      summary.suspects.push_back(name_in_job(host, job_).value_or(host));
    }
    for (size_t i = 0; i < own_.size(); ++i) {
      const Culprit& culprit = own_[i].culprit;
      const bool is_first = first_own_ + i == first_root_;
      if (is_first || (i == 0 && !culprit.host.empty() && is_same_host(culprit.host, host))) {
        summary.suspect_ranks = culprit.ranks;
      }
      if (is_first || (first_root_ >= first_own_ && own_[i].tier && !own_[i].finding.caused_by)) {
        std::ranges::copy_if(
            culprit.suspects, std::back_inserter(summary.suspects),
            [&](const HostName& suspect) { return std::ranges::count(summary.suspects, suspect) == 0; });
      }
    }
    return summary;
  }

  // A job that is not seen to finish is never clean, however healthy its hosts.
  void decide_verdict(const JobSummary& summary) {
    const Verdict of_hosts = diagnosis_.hosts.empty() ? Verdict::clean : diagnosis_.verdict;
    const bool is_open = job_.is_shown && summary.outcome != JobOutcome::completed;
    diagnosis_.verdict =
        std::max({verdict_of(diagnosis_), of_hosts, is_open ? Verdict::inconclusive : Verdict::clean});
  }

  // The fields of one machine describe the host of the first finding.
  void turn_to_first_host(bool has_machine) {
    const HostName host = all_.empty() ? HostName() : all_.front().host;
    if (!has_machine && diagnosis_.hosts.empty()) {
      diagnosis_.machine.host.name = host.empty() ? std::nullopt : std::optional(host);
      return;
    }
    if (all_.empty() || (diagnosis_.hosts.empty() && diagnosis_of(host) != nullptr) ||
        (diagnosis_.hosts.empty() && !diagnosis_.machine.host.name)) {
      diagnosis_.machine.host.name = host.empty() ? diagnosis_.machine.host.name : host;
      return;
    }
    if (diagnosis_.hosts.empty()) {
      diagnosis_.hosts = {only_host_};
    }
    for (const Finding& finding : all_) {
      Diagnosis* its_host =
          finding.caused_by || finding.severity == Severity::info ? nullptr : diagnosis_of(finding.host);
      if (its_host != nullptr &&
          its_host->verdict < (finding.severity == Severity::error ? Verdict::fault : Verdict::warning)) {
        its_host->findings.push_back(finding);
        its_host->verdict = verdict_of(*its_host);
      }
    }
    const Diagnosis* first = diagnosis_of(host);
    Machine machine = first != nullptr ? first->machine
                      : diagnosis_.host_of(all_.front()).machine.host.name
                          ? no_machine_
                          : diagnosis_.host_of(all_.front()).machine;
    machine.host.name = host.empty() ? std::nullopt : std::optional(host);
    machine.sources = std::move(diagnosis_.machine.sources);
    machine.errors = std::move(diagnosis_.machine.errors);
    diagnosis_.machine = std::move(machine);
  }

  const Job& job_;
  const Rulebook& rulebook_;
  const Policy& policy_;
  Diagnosis& diagnosis_;
  std::vector<Finding>& all_;  // the hosts' findings, then the job's
  const Diagnosis only_host_ = diagnosis_.hosts.empty() ? diagnosis_ : Diagnosis{};
  const Machine no_machine_ = build_machine({});
  const std::vector<JobFailure> failures_ = rank_failures(job_);
  const std::vector<JobFailure> survived_ = survived_failures(job_);
  JobFindings own_;
  size_t first_own_ = 0;
  size_t first_root_ = 0;
  std::optional<size_t> cause_on_host_;
  bool has_failed_ = false;
  bool is_first_of_job_ = false;
};

}  // namespace

void judge_job(const Job& job, bool has_machine, const Rulebook& rulebook, const Policy& policy,
               Diagnosis& diagnosis) {
  JobJudge(job, rulebook, policy, diagnosis).judge(has_machine);
}

}  // namespace topotriage
