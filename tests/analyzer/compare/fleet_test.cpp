#include "analyzer/compare/fleet.h"

#include "analyzer/compare/diff.h"
#include "analyzer/compare/saved_report.h"
#include "analyzer/report/fleet_report.h"
#include "tests/support/machines.h"

namespace topotriage {
namespace {

Fleet fleet_of(const std::vector<Snapshot>& machines, const std::vector<std::string>& expected_hosts = {}) {
  FleetBuilder builder(machines.size());
  for (size_t position = machines.size(); position-- > 0;) {
    builder.add(position, fmt::format("tray{}.tar.gz", position), machines[position]);
  }
  return builder.finish(expected_hosts);
}

Snapshot tray_with(const std::string& lines) {
  return snapshot_of(diagnose_bundle("include gb200-cx7\n" + lines));
}

std::vector<Snapshot> rack_of_trays() {
  static const Snapshot tray = tray_with("");
  return std::vector<Snapshot>(18, tray);
}

Codes outlier_fields(const Fleet& fleet) {
  Codes fields;
  for (const Outlier& outlier : fleet.outliers) {
    fields.push_back(fmt::format("{}:{}", outlier.machine, outlier.field));
  }
  return fields;
}

}  // namespace

TEST_CASE("among trays with different serials, the one with a narrow link is the only outlier") {
  const Fleet fleet = fleet_of({tray_with("seed 1"), tray_with("seed 2"),
                                tray_with("seed 3\nset mlx5_1 width=8"), tray_with("seed 4")});
  REQUIRE(outlier_fields(fleet) == Codes{"2:link_width"});
  CHECK(outlier_phrase(fleet.outliers.front()).ends_with("link width is x8; 3 of 4 have x16"));
  CHECK(fleet.causes.at(0).machines == std::vector<size_t>{2});
}

TEST_CASE("machines are compared only with their own kind, and an even split has no outlier") {
  std::vector<Snapshot> machines = rack_of_trays();
  machines.push_back(snapshot_of(diagnose_bundle("include multi-nic-board")));
  for (size_t tray = 0; tray < 9; ++tray) {
    machines[tray].fields["bios_version"] = "new";
  }
  CHECK(outlier_fields(fleet_of(machines)).empty());
}

TEST_CASE("a missing device is an outlier only where the input lists every device") {
  std::vector<Snapshot> machines = rack_of_trays();
  machines[4].devices.pop_back();
  CHECK(outlier_fields(fleet_of(machines)) == Codes{"4:present"});
  machines[4].shows_all_devices = false;
  CHECK(outlier_fields(fleet_of(machines)).empty());
}

TEST_CASE("a rack shows its one stray tray") {
  std::vector<Snapshot> machines = rack_of_trays();
  CHECK(fleet_of(machines).cliques.size() == 1);
  CHECK(fleet_of(machines).causes.empty());

  machines[7].fields["clique"] = "9";
  const Fleet fleet = fleet_of(machines);
  CHECK(outlier_fields(fleet) == Codes{"7:clique"});
  CHECK(fleet.causes.at(0).code == "fabric-clique-mismatch");
  CHECK(fleet.machines[7].verdict == Verdict::warning);

  FleetBuilder builder(machines.size(), {.policy = {.ignores = {{"fabric-clique-mismatch"}}}});
  for (size_t tray = 0; tray < machines.size(); ++tray) {
    builder.add(tray, "tray", machines[tray]);
  }
  CHECK(builder.finish().causes.empty());

  machines[7].fields["cluster_uuid"] = "none";
  CHECK(outlier_fields(fleet_of(machines)) == Codes{"7:cluster_uuid"});
}

TEST_CASE("a rack that is cut into partitions has no stray") {
  std::vector<Snapshot> machines = rack_of_trays();
  for (size_t tray = 0; tray < 4; ++tray) {
    machines[tray].fields["clique"] = "9";
  }
  CHECK(outlier_fields(fleet_of(machines)).empty());
}

TEST_CASE("IMEX node lists clash in members or in order, but separate domains do not") {
  std::vector<Snapshot> machines = rack_of_trays();
  for (size_t tray = 0; tray < machines.size(); ++tray) {
    machines[tray].fields["imex_nodes"] = tray < 14 ? "a b c" : "x y";
  }
  CHECK(outlier_fields(fleet_of(machines)).empty());
  machines[2].fields["imex_nodes"] = "b a c";
  machines[3].fields["imex_nodes"] = "a b";
  CHECK(outlier_fields(fleet_of(machines)) == Codes{"2:imex_node_order", "3:imex_nodes"});
}

TEST_CASE("a node that never answered is listed as such") {
  const Fleet fleet = fleet_of({rack_of_trays().front()}, {"tray0", "tray1"});
  REQUIRE(fleet.machines.size() == 2);
  CHECK(fleet.machines[1].host == "tray1");
  CHECK(fleet.machines[1].verdict == Verdict::inconclusive);
  CHECK(has_error(fleet.machines[1].errors, ErrorType::collection_failed));
}

TEST_CASE("an IP address is not cut at its first dot") {
  FleetBuilder builder(2);
  builder.add(0, "first.json", {.host = "10.0.0.1"});
  builder.add(1, "bundles/10.0.0.3.tar.gz", {.host = "gpu3.east.example"});
  const Fleet fleet = builder.finish({"10.0.0.1", "10.0.0.2", "10.0.0.3", "GPU3"});
  REQUIRE(fleet.machines.size() == 3);
  CHECK(fleet.machines[2].host == "10.0.0.2");
  CHECK_FALSE(compare_snapshots({.host = "10.0.0.1"}, {.host = "10.0.0.2"}).is_same_host);
}

TEST_CASE("every outlier is listed, however many differ from each other") {
  std::vector<Snapshot> machines(500, Snapshot{.fields = {{"bios_version", "1.0"}}});
  for (size_t odd = 0; odd < 150; ++odd) {
    machines[odd].fields["bios_version"] = fmt::format("0.{}", odd);
  }
  const Fleet fleet = fleet_of(machines);
  REQUIRE(fleet.outliers.size() == 150);
  CHECK(fleet.outliers.back().usual_count == 350);
}

TEST_CASE("a saved report with several hosts gives a machine for each") {
  const std::vector<Snapshot> hosts = snapshots_of_report(R"({"schema": 1, "verdict": "fault", "host": "n2",
      "hosts": [{"name": "n1", "verdict": "inconclusive"}, {"name": "n2", "verdict": "fault"}],
      "findings": [{"code": "gpu-off-bus", "severity": "error", "host": "n2", "devices": [], "caused_by": null,
                    "message": "", "fix": "", "commands": [], "evidence": []}],
      "devices": [], "errors": [],
      "snapshot": {"fields": {"gpus": "7"}, "devices": [], "shows_all_devices": false, "shows_all_gpus": true}})");
  REQUIRE(hosts.size() == 2);
  CHECK(bool(hosts[0] == Snapshot{.host = "n1"}));
  CHECK(hosts[1].findings.at(0).action == Action::power_cycle);
  CHECK(hosts[1].fields.at("gpus") == "7");

  // The first host is only named there, and has a report of its own.
  FleetBuilder builder(2);
  builder.add(0, "job.json", hosts[0]);
  builder.add(0, "job.json", hosts[1]);
  builder.add(1, "n1.json", {.host = "n1", .verdict = Verdict::clean});
  CHECK(fleet_phrase(builder.finish()) == "2 machines: 1 fault, 1 clean; 0 outliers");
}

}  // namespace topotriage
