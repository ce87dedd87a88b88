#include "analyzer/compare/diff.h"

#include <algorithm>

#include "analyzer/compare/baseline.h"
#include "analyzer/compare/saved_report.h"
#include "analyzer/report/json_report.h"
#include "tests/support/machines.h"

namespace topotriage {
namespace {

const std::string small_server = "include multi-nic-board\n";

Snapshot small_server_with(const std::string& lines) {
  return snapshot_of(diagnose_bundle(small_server + lines));
}

Codes changed_fields(const Difference& difference) {
  std::set<std::string> fields;
  for (const Change& change : difference.changes) {
    fields.insert(change.field);
  }
  return {fields.begin(), fields.end()};
}

Diagnosis against_baseline(const Machine& machine, const Snapshot& baseline) {
  return diagnose(machine, builtin_rulebook(), {},
                  compare_with_baseline(machine, builtin_rulebook(), baseline, "good.json"));
}

std::string two_branch_server(const std::string& buses) {
  return "repeat bus=" + buses +
         " numa=0,1\n  root 0000:$bus numa=$numa\n    intel-root\n      pex890\n"
         "        pex890\n          cx7\n        pex890\n          h100\n";
}

}  // namespace

TEST_CASE("a saved report holds the same snapshot as its input") {
  const Diagnosis diagnosis = diagnose_fixture("hgx-h100-gpu-off-bus");
  CHECK(bool(snapshots_of_report(json_report(diagnosis)) == snapshots_of(diagnosis)));
}

TEST_CASE("diff shows a changed link, version and finding") {
  const Snapshot good = small_server_with("");
  const Snapshot narrow = small_server_with("set gpu1 width=8\nbios 9.9");
  CHECK(compare_snapshots(good, good).is_empty());
  CHECK(changed_fields(compare_snapshots(good, narrow)) == Codes{"bios_version", "link_width"});
  CHECK(compare_snapshots(good, narrow).new_findings.at(0).code == "pcie-link-width-degraded");
  CHECK(compare_snapshots(narrow, good).resolved_findings.at(0).code == "pcie-link-width-degraded");
}

TEST_CASE("diff matches devices across renumbered buses") {
  const Snapshot before = snapshot_of(diagnose_bundle(two_branch_server("10,20") + "set gpu1 width=8"));
  const Snapshot after =
      snapshot_of(diagnose_bundle(two_branch_server("20,30") + "set gpu1 width=8\nseed 2"));
  CHECK(changed_fields(compare_snapshots(before, after)).empty());
  CHECK(compare_snapshots(before, after).is_empty());
}

TEST_CASE("serials are changes on one host, and not between two") {
  const Snapshot before = small_server_with("host node1");
  CHECK(changed_fields(compare_snapshots(
            before, small_server_with("host node1\nsmi gpu2 Serial Number = 42"))) == Codes{"serial"});
  CHECK(compare_snapshots(before, small_server_with("seed 5")).is_empty());
}

TEST_CASE("counters and an idle GPU's speed are not changes") {
  const Snapshot quiet =
      small_server_with("set gpu0 speed=2.5\nsmi gpu0 Performance State = P8\nset nics aer=RxErr:1");
  CHECK(changed_fields(compare_snapshots(small_server_with(""), quiet)).empty());
}

TEST_CASE("what one side could not see is unknown, not removed or resolved") {
  const Snapshot whole = small_server_with("set gpu1 width=8");
  const Snapshot matrix_only =
      snapshot_of(diagnose_text(fixture_files("multi-nic-board").at("nvidia-smi-topo.txt")));
  const Difference difference = compare_snapshots(whole, matrix_only);
  CHECK(difference.is_empty());
  CHECK(difference.unseen_devices.size() == whole.devices.size());
  CHECK(difference.unsettled_findings.at(0).code == "pcie-link-width-degraded");
}

TEST_CASE("a finding that spreads, or whose device dies or goes, is not resolved") {
  const std::string pending = " Remapped Rows/Pending = Yes\n";
  const Difference spread = compare_snapshots(small_server_with("smi gpu1" + pending),
                                              small_server_with("smi gpu1" + pending + "smi gpu2" + pending));
  CHECK(spread.resolved_findings.empty());
  CHECK(spread.new_findings.at(0).devices.size() == 1);
  const Snapshot narrow = small_server_with("set gpu1 width=8");
  CHECK(compare_snapshots(narrow, small_server_with("set gpu1 dead")).resolved_findings.empty());
  CHECK(compare_snapshots(narrow, small_server_with("set gpu1 removed")).resolved_findings.empty());
}

TEST_CASE("a baseline that lists no devices leaves them unchecked") {
  const Snapshot matrix_only =
      snapshot_of(diagnose_text(fixture_files("multi-nic-board").at("nvidia-smi-topo.txt")));
  CHECK(tally_of(against_baseline(diagnose_fixture("multi-nic-board").machine, matrix_only), "device-missing")
            .skipped == 1);
}

TEST_CASE("a baseline turns a missing branch into a finding") {
  const Snapshot baseline = snapshot_of(diagnose_bundle(two_branch_server("10,20")));
  const Machine lost_branch = diagnose_bundle(two_branch_server("10,20") + "set ^^^gpu1 removed").machine;
  const Diagnosis diagnosis = against_baseline(lost_branch, baseline);
  CHECK(finding_of(diagnosis, "gpu-missing").evidence.back().source == "good.json");
  CHECK_FALSE(has_finding(diagnosis, "device-missing"));

  const Diagnosis same =
      against_baseline(diagnose_bundle(two_branch_server("40,50") + "seed 3").machine, baseline);
  CHECK(alarms(same) == alarms(diagnose(same.machine, builtin_rulebook())));
  CHECK_FALSE(has_finding(same, "baseline-differs"));
}

TEST_CASE("an empty port and the baseline's GPU behind it are one fault") {
  const Machine machine = diagnose_bundle(small_server + "set gpu1 removed").machine;
  CHECK(std::ranges::count(alarms(against_baseline(machine, small_server_with(""))), "gpu-missing") == 1);
  const Machine no_nic = diagnose_bundle(small_server + "set mlx5_1 removed").machine;
  CHECK(has_finding(against_baseline(no_nic, small_server_with("")), "device-missing"));
}

TEST_CASE("a baseline finds a narrow link that looks normal by itself, and notes other differences") {
  const Machine machine = diagnose_bundle(small_server + "set ^gpus max-width=8\nbios 9.9").machine;
  CHECK(alarms(diagnose(machine, builtin_rulebook())).empty());
  const Diagnosis diagnosis = against_baseline(machine, small_server_with(""));
  CHECK(has_finding(diagnosis, "pcie-link-width-degraded"));
  CHECK(finding_of(diagnosis, "baseline-differs").severity == Severity::info);
}

TEST_CASE("against a baseline, devices that the input cannot show are not checked") {
  const Machine machine = diagnose_text(fixture_files("multi-nic-board").at("nvidia-smi-topo.txt")).machine;
  const Diagnosis diagnosis = against_baseline(machine, small_server_with(""));
  CHECK(alarms(diagnosis).empty());
  CHECK(tally_of(diagnosis, "device-missing").skipped > 0);
}

}  // namespace topotriage
