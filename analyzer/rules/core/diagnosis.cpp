#include "analyzer/rules/core/diagnosis.h"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "analyzer/rules/core/advice.h"
#include "analyzer/rules/core/alike_gpus.h"
#include "analyzer/rules/core/checks.h"
#include "analyzer/rules/core/dcgm_findings.h"
#include "analyzer/rules/core/earlier_boots.h"
#include "analyzer/rules/core/log_findings.h"
#include "analyzer/rules/core/questions.h"
#include "analyzer/rules/core/root_cause.h"
#include "analyzer/rules/core/unexplained.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

void add_once(std::vector<std::string>& list, std::string_view item) {
  if (!item.empty() && std::ranges::find(list, item) == list.end()) {
    list.emplace_back(item);
  }
}

// Ignoring one GPU must not hide the others of the same finding; the port above it needs no entry.
bool is_ignored(const Finding& finding, const Policy& policy, const Machine& machine) {
  const auto is_listed = [&](std::optional<Address> device) {
    return std::ranges::any_of(policy.ignores, [&](const Policy::Ignore& ignore) {
      return ignore.code == finding.code.name && ignore.device == device;
    });
  };
  const auto kind_of = [&](Address address) {
    const PciDevice* device = machine.pci.find(address);
    return device == nullptr ? DeviceKind::other : device->kind;
  };
  const auto is_covered = [&](Address device) {
    return is_listed(device) || kind_of(device) != kind_of(finding.devices.front());
  };
  return is_listed(std::nullopt) ||
         (!finding.devices.empty() && std::ranges::all_of(finding.devices, is_covered));
}

void apply_site_choices(Finding& finding, const Policy& policy) {
  if (const auto chosen = policy.severities.find(std::string(finding.code));
      chosen != policy.severities.end()) {
    finding.severity = chosen->second;
  }
  if (const auto chosen = policy.actions.find(std::string(finding.code)); chosen != policy.actions.end()) {
    finding.action = chosen->second;
  }
}

void add_host_and_times(Finding& finding, const Machine& machine) {
  if (finding.host.empty()) {
    finding.host = machine.host.name.value_or("");
  }
  for (const LogEvent& event : finding.events) {
    if (!finding.first_seen.local || wall_seconds_between(event.first.when, finding.first_seen) > 0.0) {
      finding.first_seen = event.first.when;
    }
    if (!finding.last_seen.local || wall_seconds_between(finding.last_seen, event.last.when) > 0.0) {
      finding.last_seen = event.last.when;
    }
  }
}

void run_checks(const Machine& machine, const Rulebook& rulebook, VerdictsByCode& all) {
  for (const auto& [code, definition] : rulebook.codes()) {
    all.try_emplace(definition->code, *definition).first->second.rulebook = &rulebook;
  }
  add_log_findings(machine, all);
  for (const Rule& rule : rulebook.entries()) {
    for (const Check check : checks_of(rule)) {
      check(machine, all.at(rule.code));
    }
  }
  add_dcgm_findings(machine, rulebook, all);
  for (auto& [code, verdicts] : all) {
    judge_silence(machine, verdicts);
  }
  add_unexplained_errors(machine, all);
}

// Parts of several machines do not add up to one, so counting or comparing them would invent faults.
void withhold_counts_of_a_mix(Verdicts& verdicts) {
  if (verdicts.definition->is_in(group::counts_parts)) {
    const size_t withheld =
        std::erase_if(verdicts.findings, [](const Finding& finding) { return finding.events.empty(); });
    verdicts.skip(missing::one_machine, withheld + std::exchange(verdicts.passed, 0));
  }
}

// A check whose findings raise no alarm has not failed, so that a machine can be clean with a note.
void settle_failures(CheckTally& tally, const Diagnosis& diagnosis) {
  tally.ignored = static_cast<size_t>(std::ranges::count(diagnosis.ignored, tally.code, &Finding::code));
  const bool raises_alarm = std::ranges::any_of(diagnosis.findings, [&](const Finding& finding) {
    return finding.code == tally.code && finding.severity != Severity::info;
  });
  if (!raises_alarm) {
    tally.failed = 0;
  }
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  switch (verdict) {
    case Verdict::clean:
      return "clean";
    case Verdict::warning:
      return "warning";
    case Verdict::fault:
      return "fault";
    case Verdict::inconclusive:
      break;
  }
  return "inconclusive";
}

std::optional<Verdict> parse_verdict(std::string_view name) {
  for (const Verdict verdict : {Verdict::clean, Verdict::inconclusive, Verdict::warning, Verdict::fault}) {
    if (name == to_string(verdict)) {
      return verdict;
    }
  }
  return std::nullopt;
}

bool reaches(Verdict verdict, std::optional<Severity> severity) {
  return (verdict == Verdict::fault && severity) ||
         (verdict == Verdict::warning && severity == Severity::warning);
}

std::string CheckTally::lacking() const {
  std::vector<std::string> names;
  for (const Missing& reason : reasons) {
    add_once(names, reason.what);
  }
  return fmt::format("{}", fmt::join(names, "; "));
}

std::vector<const Finding*> Diagnosis::consequences_of(size_t position) const {
  std::vector<bool> follows(findings.size());
  follows[position] = true;
  std::vector<const Finding*> consequences;
  for (size_t later = position + 1; later < findings.size(); ++later) {
    if (findings[later].caused_by && follows[*findings[later].caused_by]) {
      follows[later] = true;
      consequences.push_back(&findings[later]);
    }
  }
  return consequences;
}

const Diagnosis& Diagnosis::host_of(const Finding& finding) const {
  const auto name_of = [](const Diagnosis& host) { return host.machine.host.name.value_or(""); };
  const auto host = std::ranges::lower_bound(hosts, finding.host, {}, name_of);
  return host != hosts.end() && name_of(*host) == finding.host ? *host : *this;
}

bool Diagnosis::has_unexplained_errors() const {
  return std::ranges::count(findings, code::unexplained_error, &Finding::code) > 0;
}

Action Diagnosis::action() const {
  Action most_drastic = Action::none;
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::info) {
      most_drastic = std::max(most_drastic, finding.action);
    }
  }
  return most_drastic;
}

bool apply_policy(const Policy& policy, const Machine& machine, Finding& finding) {
  apply_site_choices(finding, policy);
  return !is_ignored(finding, policy, machine);
}

Verdict verdict_of(const Diagnosis& diagnosis) {
  if (std::ranges::count(diagnosis.findings, Severity::error, &Finding::severity) > 0) {
    return Verdict::fault;
  }
  if (std::ranges::count(diagnosis.findings, Severity::warning, &Finding::severity) > 0) {
    return Verdict::warning;
  }
  const bool any_passed =
      std::ranges::any_of(diagnosis.checks, [](const CheckTally& tally) { return tally.passed > 0; });
  const bool is_all_explained = !diagnosis.has_unexplained_errors();
  return any_passed && is_all_explained && diagnosis.machine.errors.empty() ? Verdict::clean
                                                                            : Verdict::inconclusive;
}

Diagnosis diagnose(Machine machine, const Rulebook& rulebook, const Policy& policy, VerdictsByCode compared) {
  Diagnosis diagnosis{.machine = std::move(machine)};
  const bool is_mixed = diagnosis.machine.has_error(ErrorType::input_mixed);
  std::vector<Finding> findings;
  run_checks(diagnosis.machine, rulebook, compared);
  for (auto& [code, verdicts] : compared) {
    merge_alike_gpus(diagnosis.machine, verdicts);
    if (is_mixed) {
      withhold_counts_of_a_mix(verdicts);
    }
    for (Finding& finding : verdicts.findings) {
      fit_to_earlier_boots(diagnosis.machine, finding);
      fit_advice_to_machine(diagnosis.machine, finding);
      (apply_policy(policy, diagnosis.machine, finding) ? findings : diagnosis.ignored)
          .push_back(std::move(finding));
    }
    for (const std::string& note : verdicts.notes) {
      add_once(diagnosis.harmless, note);
    }
    if (verdicts.passed + verdicts.failed + verdicts.skipped > 0) {
      diagnosis.checks.push_back({.code = code,
                                  .passed = verdicts.passed,
                                  .failed = verdicts.failed,
                                  .skipped = verdicts.skipped,
                                  .reasons = verdicts.reasons});
    }
  }
  diagnosis.findings = order_by_cause(diagnosis.machine, rulebook, std::move(findings));
  diagnosis.ignored = order_by_cause(diagnosis.machine, rulebook, std::move(diagnosis.ignored));
  for (std::vector<Finding>* list : {&diagnosis.findings, &diagnosis.ignored}) {
    for (Finding& finding : *list) {
      add_host_and_times(finding, diagnosis.machine);
      apply_site_choices(finding, policy);  // again, since joining and history change the action
    }
  }
  for (CheckTally& tally : diagnosis.checks) {
    settle_failures(tally, diagnosis);
  }
  for (const std::string_view note : diagnosis.machine.timeline.harmless_notes) {
    add_once(diagnosis.harmless, note);
  }
  list_all_that_is_lacking(diagnosis);
  diagnosis.labels = derive_labels(diagnosis.machine);
  diagnosis.verdict = verdict_of(diagnosis);
  return diagnosis;
}

}  // namespace topotriage
