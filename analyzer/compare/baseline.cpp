#include "analyzer/compare/baseline.h"

#include <algorithm>
#include <array>

#include "analyzer/compare/diff.h"
#include "analyzer/compare/field_words.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// A field in which less than the baseline's value is a fault.
struct Shortfall {
  std::string_view field;
  Code code;
};

constexpr std::array shortfalls = {
    Shortfall{"link_width", code::pcie_link_width_degraded},
    Shortfall{"link_generation", code::pcie_link_speed_degraded},
    Shortfall{"nvlinks", code::nvlink_inactive},
    Shortfall{"min_nvlinks", code::nvlink_inactive},
    Shortfall{"port_active", code::nic_port_down},
    Shortfall{"port_rate", code::nic_port_rate_low},
    Shortfall{"gpus", code::gpu_missing},
};

double magnitude_of(const std::string& value) {
  return value == "true" ? 1 : parse_leading_number(value).value_or(0);
}

const Shortfall* shortfall_in(const Change& change) {
  const std::string_view field = contains(change.field, ".") ? after(change.field, ".") : change.field;
  const auto found =
      std::ranges::find_if(shortfalls, [&](const Shortfall& row) { return field.starts_with(row.field); });
  return found != shortfalls.end() && magnitude_of(change.after) < magnitude_of(change.before) ? &*found
                                                                                               : nullptr;
}

Code absence_code(const std::string& kind) {
  return kind == "gpu"        ? code::gpu_missing
         : kind == "nvswitch" ? code::nvswitch_missing
                              : code::device_missing;
}

// What went away with a GPU and its bridges is part of the same fault.
void join_lost_branch(std::map<Code, std::vector<const Change*>>& absences) {
  if (!absences.contains(code::gpu_missing) || !absences.contains(code::device_missing)) {
    return;
  }
  const std::vector<const Change*>& others = absences[code::device_missing];
  if (std::ranges::any_of(others, [](const Change* change) { return change->kind == "bridge"; })) {
    std::ranges::copy(others, std::back_inserter(absences[code::gpu_missing]));
    absences.erase(code::device_missing);
  }
}

class BaselineJudge {
 public:
  BaselineJudge(const Machine& machine, const Rulebook& rulebook, const std::string& baseline_name)
      : machine_(machine), rulebook_(rulebook), baseline_name_(baseline_name) {}

  VerdictsByCode judge(const Difference& difference) {
    std::map<Code, std::vector<const Change*>> absences;
    std::vector<const Change*> others;
    for (const Change& change : difference.changes) {
      if (change.field == presence_field && change.after == "false") {
        absences[absence_code(change.kind)].push_back(&change);
      }
    }
    for (const Change& change : difference.changes) {
      const bool is_told_already = (change.field == presence_field && change.after == "false") ||
                                   (change.field == "gpus" && absences.contains(code::gpu_missing));
      if (is_told_already) {
        continue;
      }
      if (const Shortfall* shortfall = shortfall_in(change)) {
        report_shortfall(*shortfall, change);
      } else {
        others.push_back(&change);
      }
    }
    join_lost_branch(absences);
    for (const auto& [code, changes] : absences) {
      report_absences(code, changes);
    }
    report_others(others);
    of(code::device_missing).pass(difference.devices_matched);
    of(code::device_missing).skip(missing::pci_listing, difference.unseen_devices.size());
    return std::move(verdicts_);
  }

 private:
  Verdicts& of(Code code) { return verdicts_.try_emplace(code, *rulebook_.find_code(code)).first->second; }

  static std::string subject_of(const Change& change) {
    return change.device ? fmt::format("{} {}", change.name, *change.device) : change.name;
  }

  Evidence baseline_evidence(const Change& change) const {
    return {baseline_name_, std::nullopt,
            fmt::format("{}, {}: {}", subject_of(change), field_in_words(change.field),
                        value_in_words(change.field, change.before))};
  }

  void report_shortfall(const Shortfall& shortfall, const Change& change) {
    const FindingBuilder finding =
        of(shortfall.code)
            .fail(change.device)
            .say("The {} is {}; the baseline's is {}.", field_in_words(change.field),
                 value_in_words(change.field, change.after), value_in_words(change.field, change.before));
    const PciDevice* device = change.device ? machine_.pci.find(*change.device) : nullptr;
    if (device != nullptr && device->link && change.field.starts_with("link_")) {
      finding.cite(device->link->evidence);
    }
    finding.cite(baseline_evidence(change));
  }

  // A lost branch is one finding, which names what hung on it before its bridges.
  void report_absences(Code code, std::vector<const Change*> changes) {
    const auto is_part = [](const Change* change) {
      return change->kind != "bridge" && change->kind != "other";
    };
    std::ranges::stable_partition(changes, is_part);
    std::vector<Address> devices;
    std::vector<Evidence> evidence;
    std::vector<std::string> names;
    for (const Change* change : changes) {
      names.push_back(subject_of(*change));
      devices.push_back(*change->device);
      evidence.push_back(baseline_evidence(*change));
    }
    // A check that has seen the empty port names it too, and the two findings are then joined.
    for (const Change* change : changes) {
      if (change->port) {
        devices.push_back(*change->port);
      }
    }
    const FindingBuilder finding =
        of(code)
            .fail(devices, changes.size())
            .say("The baseline has {}, which this machine lacks.", list_in_words(names, 4))
            .cite(evidence);
    if (!is_part(changes.front())) {
      finding.rate(Severity::warning);
    }
  }

  void report_others(const std::vector<const Change*>& changes) {
    if (changes.empty()) {
      return;
    }
    std::vector<Evidence> evidence;
    std::vector<std::string> fields;
    for (const Change* change : changes) {
      if (std::ranges::count(fields, field_in_words(change->field)) == 0) {
        fields.push_back(field_in_words(change->field));
        evidence.push_back(baseline_evidence(*change));
        evidence.back().text += "; here " + value_in_words(change->field, change->after);
      }
    }
    of(code::baseline_differs)
        .fail(Subject::host())
        .say("The machine differs from the baseline in {}: {}.", count_of(changes.size(), "setting"),
             list_in_words(fields))
        .cite(evidence);
  }

  const Machine& machine_;
  const Rulebook& rulebook_;
  const std::string& baseline_name_;
  VerdictsByCode verdicts_;
};

}  // namespace

VerdictsByCode compare_with_baseline(const Machine& machine, const Rulebook& rulebook,
                                     const Snapshot& baseline, const std::string& baseline_name) {
  auto verdicts = BaselineJudge(machine, rulebook, baseline_name)
                      .judge(compare_snapshots(baseline, snapshot_of(machine)));
  verdicts.at(code::device_missing).skip(missing::baseline_devices, baseline.shows_all_devices ? 0 : 1);
  return verdicts;
}

VerdictsByCode judge_difference(const Difference& difference, const Rulebook& rulebook,
                                const std::string& baseline_name) {
  const Machine unknown;
  return BaselineJudge(unknown, rulebook, baseline_name).judge(difference);
}

}  // namespace topotriage
