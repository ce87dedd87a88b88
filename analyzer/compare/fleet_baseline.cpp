#include "analyzer/compare/fleet_baseline.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "analyzer/compare/baseline.h"
#include "analyzer/compare/diff.h"
#include "analyzer/compare/fleet_machine.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {
namespace {

// A finding that the machine's own checks made says more, and a dead card explains all that it lacks.
bool is_known_to_machine(const SnapshotFinding& shortfall, const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.findings, [&](const SnapshotFinding& own) {
    const bool shares_device =
        std::ranges::find_first_of(own.devices, shortfall.devices) != own.devices.end();
    if (own.code == shortfall.code) {
      return own.severity != Severity::info &&
             (shares_device || own.devices.empty() || shortfall.devices.empty());
    }
    return own.severity == Severity::error && !own.devices.empty() && !shortfall.devices.empty() &&
           own.devices.front() == shortfall.devices.front();
  });
}

void add_shortfalls(const Difference& difference, const FleetBaseline& baseline, const Policy& policy,
                    Snapshot& snapshot) {
  std::vector<SnapshotFinding> lacks;
  for (const auto& [code, verdicts] : judge_difference(difference, builtin_rulebook(), baseline.name)) {
    for (const Finding& finding : verdicts.findings) {
      SnapshotFinding shortfall = snapshot_of(finding);
      if (apply_policy(policy, shortfall) && shortfall.severity != Severity::info &&
          !is_known_to_machine(shortfall, snapshot)) {
        lacks.push_back(std::move(shortfall));
      }
    }
  }
  for (SnapshotFinding& shortfall : lacks) {
    snapshot.verdict = worsened(snapshot.verdict, shortfall.severity);
    const auto first_milder = std::ranges::find_if(snapshot.findings, [&](const SnapshotFinding& own) {
      return own.is_root_cause && own.severity < shortfall.severity;
    });
    snapshot.findings.insert(first_milder, std::move(shortfall));
  }
}

}  // namespace

std::vector<Departure> hold_to_baseline(Snapshot& snapshot, const FleetBaseline& baseline,
                                        const Policy& policy) {
  const Difference difference = compare_snapshots(baseline.snapshot, snapshot);
  std::vector<Departure> departures;
  for (const Change& change : difference.changes) {
    const Departure departure{change.device, change.name, change.field, change.after, change.before};
    if (!change.device && change.field == "product") {
      return {departure};
    }
    departures.push_back(departure);
  }
  add_shortfalls(difference, baseline, policy, snapshot);
  snapshot.coverage.formats.emplace(baseline_format);
  // A damaged baseline expects too little.
  for (const InputError& error : baseline.snapshot.errors) {
    snapshot.errors.push_back(
        {error.type, baseline.name, fmt::format("in the baseline, {}: {}", error.source, error.message)});
    snapshot.verdict = std::max(snapshot.verdict, Verdict::inconclusive);
  }
  return departures;
}

}  // namespace topotriage
