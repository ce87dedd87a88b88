#include "analyzer/rules/core/questions.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr size_t most_separate_commands = 3;

void add_if_new(std::vector<std::string>& list, std::string_view item) {
  if (!item.empty() && std::ranges::count(list, item) == 0) {
    list.emplace_back(item);
  }
}

// The collector has then run every command already, but for those that contact other hosts.
bool is_whole_bundle(const Machine& machine) {
  return machine.host.manifest && machine.errors.empty();
}

bool was_collected_without_root(const Machine& machine) {
  return machine.host.manifest && machine.has_error(ErrorType::privilege_missing);
}

bool is_beyond_collector(std::string_view command) {
  return command == missing::imex_domain.command || command == missing::switch_port_counters.command ||
         command.starts_with("sacct");
}

// The finding names what to change, and no other fault would make that wrong.
bool is_cause_certain(const Finding& finding) {
  const bool is_setting = finding.action == Action::reconfigure || finding.action == Action::reboot;
  return finding.action == Action::replace || finding.action == Action::fix_application ||
         finding.blames == Blames::scheduler || (finding.blames == Blames::software && is_setting);
}

bool is_cause_unknown(const Finding& finding) {
  return finding.action == Action::collect_more || finding.blames == Blames::unknown;
}

bool is_named_in(Words names, Code code, Event event, Words groups) {
  return std::ranges::any_of(names, [&](std::string_view name) {
    return consume(name, "@") ? std::ranges::count(groups, name) > 0
                              : name == code.name || name == event.name;
  });
}

class QuestionChooser {
 public:
  QuestionChooser(const Diagnosis& diagnosis, const Rulebook& rulebook)
      : diagnosis_(diagnosis), machine_(diagnosis.machine), rulebook_(rulebook) {
    for (const Finding& finding : diagnosis.findings) {
      const bool is_of_this_host = finding.host == diagnosis.findings.front().host;
      if (finding.severity != Severity::info && !finding.caused_by && is_of_this_host) {
        roots_.push_back(&finding);
      }
      if (const Rule* definition = rulebook.find_code(finding.code.name)) {
        areas_.insert(definition->area);
      }
    }
  }

  Questions choose() const {
    const std::vector<Missing> gaps = gaps_of([](Code /*any*/) { return true; });
    Questions questions;
    for (const Missing& gap : gaps) {
      add_if_new(questions.unchecked, gap.what);
    }
    const std::vector<Missing> wanted = worth_asking_for(gaps);
    for (const Missing& gap : wanted) {
      add_question(gap, questions);
    }
    questions.offers_collector |= questions.commands.size() > 1 && !machine_.host.manifest;
    if (was_collected_without_root(machine_)) {
      questions.commands.clear();
      questions.offers_collector = true;
    }
    return questions;
  }

 private:
  bool has_nvswitches() const {
    return machine_.platform.needs_fabric_manager.value_or(areas_.contains("fabric")) ||
           machine_.platform.mount == GpuMount::rack;
  }

  bool has_nvlinks() const {
    const std::optional<GpuMount> mount = machine_.platform.mount;
    const bool is_wired = mount && mount != GpuMount::card && !machine_.platform.has_one_gpu;
    return is_wired || has_nvswitches() || areas_.contains("nvlink");
  }

  bool is_on_this_machine(Missing::Of hardware) const {
    switch (hardware) {
      case Missing::Of::several_gpus:
        return machine_.gpus.all.size() > 1 || has_nvlinks();
      case Missing::Of::nvlinks:
        return has_nvlinks();
      case Missing::Of::nvswitches:
        return has_nvswitches();
      case Missing::Of::rdma_nics:
        return !machine_.nic_boards.empty() || !machine_.rdma_ports.empty() || areas_.contains("nic") ||
               (machine_.matrix && !machine_.matrix->nics.empty());
      case Missing::Of::any_machine:
        break;
    }
    return true;
  }

  // With several hosts, what only the others lack is not asked of the one to look at first.
  bool is_lacked_by_others_only(const Missing& gap) const {
    const auto lacks = [&](const Diagnosis& host) {
      return std::ranges::count(host.unchecked, gap.what) > 0;
    };
    const auto is_first = [&](const Diagnosis& host) { return host.machine.host.name == machine_.host.name; };
    const auto first = std::ranges::find_if(diagnosis_.hosts, is_first);
    return first != diagnosis_.hosts.end() && !lacks(*first) && std::ranges::any_of(diagnosis_.hosts, lacks);
  }

  // Why the chosen checks were skipped, for parts that this machine is seen to have. The most useful is
  // first.
  template <typename Predicate>
  std::vector<Missing> gaps_of(Predicate is_chosen) const {
    std::vector<Missing> gaps;
    for (const CheckTally& tally : diagnosis_.checks) {
      for (const Missing& gap : tally.reasons) {
        if (is_chosen(tally.code) && std::ranges::count(gaps, gap.what, &Missing::what) == 0 &&
            is_on_this_machine(gap.of)) {
          gaps.push_back(gap);
        }
      }
    }
    std::ranges::stable_sort(gaps, {}, [&](const Missing& gap) {
      // Hardware that a finding points to comes before the rest.
      const bool is_suspected = (gap.of == Missing::Of::nvswitches && areas_.contains("fabric")) ||
                                (gap.of == Missing::Of::rdma_nics && areas_.contains("nic"));
      return std::pair(!is_suspected, gap.rank);
    });
    return gaps;
  }

  // The codes that the rows of causes would put before a root cause that is in doubt.
  std::set<Code> possible_deeper_causes() const {
    std::vector<std::string_view> names;
    for (const CauseRule& row : rulebook_.causes()) {
      if (std::ranges::any_of(roots_, [&](const Finding* root) {
            return !is_cause_certain(*root) &&
                   is_named_in(row.effects, root->code, root->event, root->groups);
          })) {
        names.insert(names.end(), row.causes.begin(), row.causes.end());
      }
    }
    std::set<Code> codes;
    for (const Rule& entry : rulebook_.entries()) {
      if (is_named_in(names, entry.code, entry.event, entry.groups)) {
        codes.insert(entry.code);
      }
    }
    return codes;
  }

  std::vector<Missing> worth_asking_for(std::vector<Missing> gaps) const {
    const auto is_unknown = [](const Finding* root) { return is_cause_unknown(*root); };
    const auto is_in_doubt = [](const Finding* root) { return !is_cause_certain(*root); };
    if (gaps.empty() || (!roots_.empty() && std::ranges::none_of(roots_, is_in_doubt))) {
      return {};
    }
    // A job's own gaps are few, and each is about its failure.
    const bool is_job_alone = diagnosis_.job && !diagnosis_.job->has_machine;
    if (!roots_.empty() && std::ranges::none_of(roots_, is_unknown) && !is_job_alone) {
      const std::set<Code> causes = possible_deeper_causes();
      const std::vector<Missing> of_causes = gaps_of([&](Code code) { return causes.contains(code); });
      // What was logged before a fault can always change its meaning.
      std::erase_if(gaps, [&](const Missing& gap) {
        return gap.what != missing::kernel_log.what &&
               std::ranges::count(of_causes, gap.what, &Missing::what) == 0;
      });
    }
    std::erase_if(gaps, [&](const Missing& gap) {
      return gap.command.empty() || gap.rank >= Missing::detail || is_lacked_by_others_only(gap) ||
             (is_whole_bundle(machine_) && !is_beyond_collector(gap.command));
    });
    return gaps;
  }

  static void add_question(const Missing& gap, Questions& questions) {
    std::vector<Missing>& commands = questions.commands;
    if (gap.command == missing::collector) {
      questions.offers_collector = true;
    } else if (commands.size() < most_separate_commands &&
               std::ranges::count(commands, gap.command, &Missing::command) == 0) {
      commands.push_back(gap);
    }
  }

  const Diagnosis& diagnosis_;
  const Machine& machine_;
  const Rulebook& rulebook_;
  std::vector<const Finding*> roots_;  // that raise an alarm, on the host to look at first
  std::set<std::string_view> areas_;
};

}  // namespace

void list_all_that_is_lacking(Diagnosis& diagnosis) {
  std::vector<std::string>& requests = diagnosis.requests;
  for (const CheckTally& tally : diagnosis.checks) {
    for (const Missing& reason : tally.reasons) {
      add_if_new(diagnosis.unchecked, reason.what);
      add_if_new(requests, reason.command);
    }
  }
  if (is_whole_bundle(diagnosis.machine)) {
    std::erase_if(requests, [](const std::string& command) { return !is_beyond_collector(command); });
  } else if (requests.size() > most_separate_commands ||
             std::ranges::count(requests, missing::collector) > 0 ||
             was_collected_without_root(diagnosis.machine)) {
    std::erase(requests, missing::collector);
    diagnosis.requests_without_collector = std::exchange(requests, {std::string(missing::collector)});
  }
}

Questions choose_questions(const Diagnosis& diagnosis, const Rulebook& rulebook) {
  return QuestionChooser(diagnosis, rulebook).choose();
}

}  // namespace topotriage
