#include "analyzer/compare/history.h"

#include "analyzer/compare/fleet.h"
#include "analyzer/compare/saved_report.h"
#include "analyzer/report/fleet_json.h"
#include "analyzer/report/fleet_report.h"
#include "parsers/facts/text.h"
#include "tests/support/machines.h"

namespace topotriage {
namespace {

constexpr const char* narrow_code = "pcie-link-width-degraded";

// The seed sets the serials.
Snapshot remembered_host(const std::string& name, int seed, const std::string& lines = "") {
  static std::map<std::string, Snapshot> made;
  const std::string description = fmt::format("include gb200-cx7\nseed {}\n{}", seed, lines);
  if (!made.contains(description)) {
    made[description] = snapshot_of(diagnose_bundle(description));
  }
  Snapshot snapshot = made[description];
  snapshot.host = name;
  return snapshot;
}

Snapshot narrow_host(const std::string& name, int seed) {
  return remembered_host(name, seed, "set mlx5_1 width=8");
}

Fleet one_run(const std::vector<Snapshot>& hosts, const FleetOptions& options = {}) {
  FleetBuilder builder(hosts.size(), options);
  for (size_t position = 0; position < hosts.size(); ++position) {
    builder.add(position, fmt::format("{}.tar.gz", position), hosts[position]);
  }
  return builder.finish({"a", "b"});
}

// The earlier runs go through their JSON, as they do for a user.
FleetHistory history_over(const std::vector<std::vector<Snapshot>>& runs) {
  std::vector<FleetRun> earlier;
  for (size_t run = 0; run + 1 < runs.size(); ++run) {
    earlier.push_back(machines_of_fleet_report(fleet_json(one_run(runs[run]))).value());
  }
  return history_of(earlier, one_run(runs.back()).machines);
}

std::string outline_of_history(const FleetHistory& history) {
  std::string outline;
  for (const auto& [name, list] : {std::pair{"new", history.fresh},
                                   {"lasting", history.lasting},
                                   {"returned", history.returned},
                                   {"fixed", history.fixed},
                                   {"unconfirmed", history.unconfirmed}}) {
    for (const HostCause& cause : list) {
      outline += fmt::format("{} {};", name, cause.host);
    }
  }
  return outline;
}

}  // namespace

TEST_CASE("a cause is new, lasting, fixed or returned") {
  const Snapshot good = remembered_host("a", 1);
  const Snapshot bad = narrow_host("a", 1);
  CHECK(outline_of_history(history_over({{good}, {good}})) == "");
  CHECK(outline_of_history(history_over({{good}, {bad}})) == "new a;");
  CHECK(outline_of_history(history_over({{bad}, {bad}})) == "lasting a;");
  CHECK(outline_of_history(history_over({{bad}, {good}})) == "fixed a;");
  CHECK(outline_of_history(history_over({{bad}, {good}, {good}})) == "");
  CHECK(outline_of_history(history_over({{bad}, {good}, {bad}})) == "returned a;");
  CHECK(history_over({{bad}, {good}}).fixed == std::vector<HostCause>{{"a", narrow_code}});
}

TEST_CASE("a host that did not answer, or sent too little, has nothing fixed") {
  const Snapshot bad = narrow_host("a", 1);
  CHECK(outline_of_history(history_over({{bad}, {}})) == "unconfirmed a;");
  CHECK(outline_of_history(history_over({{bad}, {}, {bad}})) == "lasting a;");
  CHECK(outline_of_history(history_over({{bad}, {}, {remembered_host("a", 1)}})) == "fixed a;");

  const Snapshot matrix_only{
      .host = "a", .verdict = Verdict::clean, .coverage = {.formats = {"nvidia-smi-topo"}}};
  CHECK(outline_of_history(history_over({{bad}, {matrix_only}})) == "unconfirmed a;");
  CHECK(outline_of_history(history_over({{bad}, {matrix_only}, {bad}})) == "lasting a;");
}

TEST_CASE("a cause that a worse one hides is not fixed") {
  const Snapshot bad = narrow_host("a", 1);
  Snapshot dead = remembered_host("a", 1);
  dead.findings = {{"device-not-responding", Severity::error, bad.findings.at(0).devices}};
  CHECK(outline_of_history(history_over({{bad}, {dead}})) == "new a;unconfirmed a;");
}

TEST_CASE("a host keeps its history under its full name, and addresses and domains stay apart") {
  CHECK(outline_of_history(history_over({{narrow_host("a", 1)}, {narrow_host("A.east.example", 1)}})) ==
        "lasting A.east.example;");
  CHECK(outline_of_history(history_over({{narrow_host("10.0.0.1", 1)}, {remembered_host("10.0.0.2", 2)}})) ==
        "unconfirmed 10.0.0.1;");
  CHECK(outline_of_history(history_over({{narrow_host("a.east", 1)}, {remembered_host("a.west", 2)}})) ==
        "unconfirmed a.east;");
}

TEST_CASE("a part is followed to another host, with its fault") {
  const FleetHistory history = history_over(
      {{narrow_host("a", 1), remembered_host("b", 2)}, {remembered_host("a", 2), narrow_host("b", 1)}});
  std::vector<MovedPart> suspects = history.moved;
  std::erase_if(suspects, [](const MovedPart& part) { return part.codes_that_followed().empty(); });
  REQUIRE(suspects.size() == 1);
  CHECK(suspects[0].from == "a");
  CHECK(suspects[0].to == "b");
  CHECK(history.moved.size() > 2);
  CHECK(contains(history_sections({.history = history}, 6).back().lines.at(0), "came with it"));
}

TEST_CASE("a part that stays, or a serial that several hosts show, has not moved") {
  CHECK(history_over({{remembered_host("a", 1)}, {remembered_host("a", 1)}}).moved.empty());
  CHECK(history_over({{remembered_host("a", 1), remembered_host("b", 1)}, {remembered_host("b", 1)}})
            .moved.empty());
}

TEST_CASE("the first release's fleet report has causes only") {
  const FleetRun saved = machines_of_fleet_report(R"({"schema": 1, "machines": [
      {"input": "a.json", "host": "a", "verdict": "fault", "kind": "unknown hardware",
       "causes": ["gpu-off-bus"], "errors": []}]})")
                             .value();
  CHECK(history_of({saved}, one_run({remembered_host("a", 1)}).machines).fixed ==
        std::vector<HostCause>{{"a", "gpu-off-bus"}});
}

TEST_CASE("a baseline shows a fault that every machine has, and only once") {
  const FleetOptions options{.baseline = FleetBaseline{"good.json", remembered_host("good", 1)}};
  const Snapshot lacking = remembered_host("a", 2, "set mlx5_1 removed");
  const Fleet fleet = one_run({lacking, lacking, remembered_host("b", 2)}, options);
  CHECK(fleet.machines[0].find_cause("device-missing") != nullptr);
  CHECK(fleet.machines[2].verdict == Verdict::clean);
  CHECK(fleet.departures.begin()->second == std::vector<size_t>{0, 1});

  const Snapshot narrow = narrow_host("a", 1);
  CHECK(one_run({narrow}, options).machines[0].findings.size() == narrow.findings.size());

  Snapshot other = lacking;
  other.fields["product"] = "another server";
  const Fleet mixed = one_run({other}, options);
  CHECK(mixed.machines[0].findings.size() == other.findings.size());
  CHECK(contains(departure_lines(mixed, 6).at(0), "nothing else was compared"));
}

}  // namespace topotriage
