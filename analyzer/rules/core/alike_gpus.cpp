#include "analyzer/rules/core/alike_gpus.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/core/join_findings.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool is_logged_on_one_gpu(const Finding& finding) {
  return !finding.events.empty() && is_of_latest_boot(finding) && finding.devices.size() == 1;
}

// Its Xids or statuses. Lines with no number come and go with where a paste was cut.
std::set<std::pair<Event, int>> logged_numbers(const Finding& finding) {
  std::set<std::pair<Event, int>> numbers;
  for (const LogEvent& event : finding.events) {
    if (event.boot == 0 && event.code) {
      numbers.emplace(event.kind, *event.code);
    }
  }
  return numbers;
}

bool fail_alike(const Finding& one, const Finding& other) {
  constexpr double about_the_same_time = 600;
  return std::tie(one.severity, one.action, one.reason) ==
             std::tie(other.severity, other.action, other.reason) &&
         logged_numbers(one) == logged_numbers(other) &&
         are_close_in_time(one.events.front(), other.events.front(), about_the_same_time);
}

bool shows_other_gpu(const Machine& machine, const std::set<Address>& failed) {
  const auto is_other = [&](Address address) {
    return !failed.contains(address.function_zero()) && role_of_device(machine, address) == DeviceRole::gpu;
  };
  return machine.gpus.all.size() > failed.size() ||
         std::cmp_greater(machine.gpus.total.value_or(0), failed.size()) ||
         std::ranges::any_of(machine.gpus.positions,
                             [&](const auto& entry) { return is_other(entry.first); }) ||
         std::ranges::any_of(machine.timeline.devices,
                             [&](const auto& entry) { return is_other(entry.first); });
}

void point_away_from_cards(const FindingBuilder& finding, size_t gpus) {
  finding.say(
      "{} GPUs that the input shows fail in the same way, which points to the driver or the platform and not "
      "to the cards.",
      gpus == 2 ? "Both" : fmt::format("All {}", gpus));
  if (finding.finding().blames != Blames::hardware) {
    return;
  }
  finding.blame(Blames::software);
  if (finding.finding().action >= Action::power_cycle) {
    finding.advise(
        Action::reboot,
        "Reboot. If they fail again, undo the last change to the driver, the kernel or the firmware, or try "
        "another driver branch; in a guest, have the host check how it passes the GPUs through.");
  } else if (finding.finding().action == Action::reset_gpu) {
    finding.finding().commands.clear();  // they named one GPU
  }
}

}  // namespace

void merge_alike_gpus(const Machine& machine, Verdicts& verdicts) {
  const auto first = std::ranges::find_if(verdicts.findings, is_logged_on_one_gpu);
  if (!verdicts.definition->is_in(group::suspect_if_all) || first == verdicts.findings.end()) {
    return;
  }
  std::set<Address> failed;
  for (const Finding& finding : verdicts.findings) {
    if (is_logged_on_one_gpu(finding) && fail_alike(*first, finding)) {
      failed.insert(finding.devices.front().function_zero());
    }
  }
  if (failed.size() < 2 || shows_other_gpu(machine, failed)) {
    return;
  }
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the list changes below
  const Finding model = *first;
  const auto is_merged = [&](const Finding& finding) {
    return is_logged_on_one_gpu(finding) && fail_alike(model, finding);
  };
  Finding merged = model;
  merged.devices.assign(failed.begin(), failed.end());
  merged.events.clear();
  for (const Finding& finding : verdicts.findings) {
    if (is_merged(finding)) {
      FindingBuilder(merged).cite(finding.evidence.front());
      merged.events.insert(merged.events.end(), finding.events.begin(), finding.events.end());
    }
  }
  point_away_from_cards(FindingBuilder(merged), failed.size());
  std::erase_if(verdicts.findings, is_merged);
  verdicts.findings.push_front(std::move(merged));
}

}  // namespace topotriage
