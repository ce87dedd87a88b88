#include "analyzer/compare/baseline.h"

#include <algorithm>
#include <array>

#include "analyzer/compare/diff.h"
#include "analyzer/compare/field_words.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// A field in which less than the baseline's value is a fault.
struct Shortfall {
  std::string_view field;
  std::string_view code;
};

constexpr std::array shortfalls = {
    Shortfall{"link_width", "pcie-link-width-degraded"},
    Shortfall{"link_generation", "pcie-link-speed-degraded"},
    Shortfall{"nvlinks", "nvlink-inactive"},
    Shortfall{"min_nvlinks", "nvlink-inactive"},
    Shortfall{"port_active", "nic-port-down"},
    Shortfall{"port_rate", "nic-port-rate-low"},
    Shortfall{"gpus", "gpu-missing"},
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

std::string_view absence_code(const std::string& kind) {
  return kind == "gpu" ? "gpu-missing" : kind == "nvswitch" ? "nvswitch-missing" : "device-missing";
}

// What went away with a GPU and its bridges is part of the same fault.
void join_lost_branch(std::map<std::string_view, std::vector<const Change*>>& absences) {
  if (!absences.contains("gpu-missing") || !absences.contains("device-missing")) {
    return;
  }
  const std::vector<const Change*>& others = absences["device-missing"];
  if (std::ranges::any_of(others, [](const Change* change) { return change->kind == "bridge"; })) {
    std::ranges::copy(others, std::back_inserter(absences["gpu-missing"]));
    absences.erase("device-missing");
  }
}

class BaselineJudge {
 public:
  BaselineJudge(const Machine& machine, const std::string& baseline_name)
      : machine_(machine), baseline_name_(baseline_name) {}

  std::map<std::string, Verdicts> judge(const Difference& difference) {
    std::map<std::string_view, std::vector<const Change*>> absences;
    std::vector<const Change*> others;
    for (const Change& change : difference.changes) {
      if (change.field == presence_field && change.after == "false") {
        absences[absence_code(change.kind)].push_back(&change);
      }
    }
    for (const Change& change : difference.changes) {
      const bool is_told_already = (change.field == presence_field && change.after == "false") ||
                                   (change.field == "gpus" && absences.contains("gpu-missing"));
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
    verdicts_["device-missing"].pass(difference.devices_matched);
    verdicts_["device-missing"].skip(missing::pci_listing, difference.unseen_devices.size());
    return std::move(verdicts_);
  }

 private:
  static std::string subject_of(const Change& change) {
    return change.device ? fmt::format("{} {}", change.name, *change.device) : change.name;
  }

  Evidence baseline_evidence(const Change& change) const {
    return {baseline_name_, std::nullopt,
            fmt::format("{}, {}: {}", subject_of(change), field_in_words(change.field),
                        value_in_words(change.field, change.before))};
  }

  void report_shortfall(const Shortfall& shortfall, const Change& change) {
    Finding finding{.message =
                        fmt::format("Its {} is {}; the baseline's is {}.", field_in_words(change.field),
                                    value_in_words(change.field, change.after),
                                    value_in_words(change.field, change.before))};
    if (change.device) {
      finding.devices = {*change.device};
      if (const PciDevice* device = machine_.pci.find(*change.device);
          device != nullptr && device->link && change.field.starts_with("link_")) {
        finding.evidence.push_back(device->link->evidence);
      }
    }
    finding.evidence.push_back(baseline_evidence(change));
    verdicts_[std::string(shortfall.code)].fail(std::move(finding));
  }

  // A lost branch is one finding, which names what hung on it before its bridges.
  void report_absences(std::string_view code, std::vector<const Change*> changes) {
    const auto is_part = [](const Change* change) {
      return change->kind != "bridge" && change->kind != "other";
    };
    std::ranges::stable_partition(changes, is_part);
    Finding finding;
    std::vector<std::string> names;
    for (const Change* change : changes) {
      names.push_back(subject_of(*change));
      finding.devices.push_back(*change->device);
      finding.evidence.push_back(baseline_evidence(*change));
    }
    // A check that has seen the empty port names it too, and the two findings are then joined.
    for (const Change* change : changes) {
      if (change->port) {
        finding.devices.push_back(*change->port);
      }
    }
    if (!is_part(changes.front())) {
      finding.severity = Severity::warning;
    }
    finding.message = fmt::format("The baseline has {}, which this machine lacks.", list_in_words(names, 4));
    verdicts_[std::string(code)].fail(std::move(finding), changes.size());
  }

  void report_others(const std::vector<const Change*>& changes) {
    if (changes.empty()) {
      return;
    }
    Finding finding;
    std::vector<std::string> fields;
    for (const Change* change : changes) {
      if (std::ranges::count(fields, field_in_words(change->field)) == 0) {
        fields.push_back(field_in_words(change->field));
        finding.evidence.push_back(baseline_evidence(*change));
        finding.evidence.back().text += "; here " + value_in_words(change->field, change->after);
      }
    }
    finding.message = fmt::format("It differs from the baseline in {}: {}.",
                                  count_of(changes.size(), "setting"), list_in_words(fields));
    verdicts_["baseline-differs"].fail(std::move(finding));
  }

  const Machine& machine_;
  const std::string& baseline_name_;
  std::map<std::string, Verdicts> verdicts_;
};

}  // namespace

std::map<std::string, Verdicts> compare_with_baseline(const Machine& machine, const Snapshot& baseline,
                                                      const std::string& baseline_name) {
  auto verdicts =
      BaselineJudge(machine, baseline_name).judge(compare_snapshots(baseline, snapshot_of(machine)));
  verdicts["device-missing"].skip(missing::baseline_devices, baseline.shows_all_devices ? 0 : 1);
  return verdicts;
}

}  // namespace topotriage
