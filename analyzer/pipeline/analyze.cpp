#include "analyzer/pipeline/analyze.h"

#include <map>
#include <utility>

#include "analyzer/compare/baseline.h"
#include "analyzer/pipeline/job_facts.h"
#include "analyzer/pipeline/split_by_host.h"
#include "analyzer/rules/core/many_hosts.h"
#include "analyzer/rules/core/questions.h"
#include "analyzer/rules/job/judge_job.h"
#include "parsers/facts/fact_lists.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

Machine machine_named(const HostName& name, Facts facts, std::optional<bool> virtualization) {
  if (facts.host.names.empty() && !name.empty()) {
    facts.host.names.push_back({.value = name});
  }
  Machine machine = build_machine(facts, virtualization);
  if (!name.empty()) {
    machine.host.name = name;
  }
  return machine;
}

Diagnosis diagnose_host(Machine machine, const Rulebook& rulebook, const Settings& settings) {
  VerdictsByCode compared;
  if (const std::optional<Baseline>& baseline = settings.baseline) {
    // A damaged baseline expects too little.
    for (const InputError& error : baseline->snapshot.errors) {
      machine.errors.push_back(
          {error.type, baseline->name, fmt::format("in the baseline, {}: {}", error.source, error.message)});
    }
    compared = compare_with_baseline(machine, rulebook, baseline->snapshot, baseline->name);
  }
  return diagnose(std::move(machine), rulebook, settings.policy, std::move(compared));
}

bool lists_devices(const Facts& facts) {
  return !facts.pci.listings.empty() || !facts.gpu.listings.empty() || !facts.gpu.matrices.empty();
}

}  // namespace

Diagnosis analyze(const std::vector<std::string>& inputs, const Settings& settings) {
  return analyze(read_inputs(inputs, settings.reading), settings);
}

Diagnosis analyze(Facts facts, const Settings& settings) {
  const Rulebook& rulebook = facts.rulebook != nullptr ? *facts.rulebook : builtin_rulebook();
  const TimeWindow window = facts.window;
  std::vector<Source> sources = facts.sources;
  std::vector<InputError> errors = facts.errors;
  const std::optional<Job> job = take_job(facts, rulebook);
  const bool has_machine = job && shows_a_machine(facts);

  std::map<HostName, Facts> facts_by_host = split_by_host(std::move(facts));
  std::vector<Diagnosis> hosts;
  hosts.reserve(facts_by_host.size());
  for (auto& [name, its_facts] : facts_by_host) {
    Machine machine = machine_named(name, std::move(its_facts), settings.virtualization);
    if (name.empty() && facts_by_host.size() > 1) {
      machine.host.name.reset();
    }
    hosts.push_back(diagnose_host(std::move(machine), rulebook, settings));
  }
  Diagnosis diagnosis = hosts.size() == 1
                            ? std::move(hosts.front())
                            : join_hosts(std::move(hosts), std::move(sources), std::move(errors));
  if (job) {
    judge_job(*job, has_machine, rulebook, settings.policy, diagnosis);
  }
  diagnosis.window = window;
  diagnosis.questions = choose_questions(diagnosis, rulebook);
  return diagnosis;
}

Machine only_machine(Facts facts, std::optional<bool> virtualization) {
  Facts joined{
      .sources = facts.sources, .errors = facts.errors, .limits = facts.limits, .rulebook = facts.rulebook};
  std::map<HostName, Facts> facts_by_host = split_by_host(std::move(facts));
  std::vector<HostName> names;
  for (auto& [name, its_facts] : facts_by_host) {
    if (facts_by_host.size() == 1 || lists_devices(its_facts)) {
      append_facts(joined, std::move(its_facts));
      names.push_back(name);
    }
  }
  if (names.size() > 1) {
    std::erase(names, "");
    joined.add_error({ErrorType::input_mixed, joined.sources.front().name,
                      fmt::format("this is output of several machines ({}), read here as one; give one of "
                                  "them, or use `topotriage analyze` or `topotriage fleet`",
                                  list_in_words(names, 4))});
    names.clear();
  }
  return machine_named(names.empty() ? "" : names.front(), std::move(joined), virtualization);
}

std::vector<std::string> names_of_hosts(const Diagnosis& diagnosis) {
  std::vector<std::string> names;
  for (const Diagnosis& host : diagnosis.each_host()) {
    if (host.machine.host.name) {
      names.push_back(*host.machine.host.name);
    }
  }
  return names;
}

}  // namespace topotriage
