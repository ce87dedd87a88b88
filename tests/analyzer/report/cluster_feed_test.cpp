#include "analyzer/report/cluster_feed.h"

#include "parsers/facts/text.h"
#include "tests/support/machines.h"

namespace topotriage {
namespace {

Snapshot host_with_lost_gpu(const std::string& name, const std::string& code = "gpu-off-bus") {
  return {.host = name,
          .verdict = Verdict::fault,
          .findings = {{code, Severity::error, {Address{0, 0x9b}}, true, Action::power_cycle}}};
}

Fleet fed_fleet(const std::vector<Snapshot>& hosts, const Policy& policy = {}) {
  FleetBuilder builder(hosts.size(), {.policy = policy});
  for (size_t position = 0; position < hosts.size(); ++position) {
    builder.add(position, "input", hosts[position]);
  }
  return builder.finish();
}

}  // namespace

TEST_CASE("a drain reason names the first cause, or else the verdict") {
  CHECK(line_report(diagnose_fixture("hgx-h100-gpu-off-bus")) == "gpu-off-bus 0000:9b:00.0 power-cycle\n");
  CHECK(line_report({.verdict = Verdict::clean}) == "clean\n");
  CHECK(line_report({}) == "inconclusive\n");
}

TEST_CASE("a fleet's line names its gravest cause, in 80 bytes whatever the names") {
  const Snapshot good{.host = "n3", .verdict = Verdict::clean};
  const Fleet fleet = fed_fleet({host_with_lost_gpu("n1"), host_with_lost_gpu("n2"), good});
  CHECK(fleet_line(fleet) == "gpu-off-bus n[1-2] power-cycle\n");
  CHECK(fleet_line_each(fleet).ends_with("\nn2 gpu-off-bus 0000:9b:00.0 power-cycle\nn3 clean\n"));
  CHECK(fleet_line(fed_fleet({good, {.host = "n4"}})) == "inconclusive\n");

  const std::string line =
      fleet_line(fed_fleet({host_with_lost_gpu(std::string(200, 'n'), std::string(200, 'c'))}));
  CHECK(line.size() == 80);
  CHECK(line.ends_with("c 1 node power-cycle\n"));
  CHECK(fleet_line(fed_fleet({host_with_lost_gpu("-n$(id);\n")})) == "gpu-off-bus _n__id___ power-cycle\n");
}

TEST_CASE("a site's action replaces that of a saved finding") {
  CHECK(fleet_line(fed_fleet({host_with_lost_gpu("n1")}, {.actions = {{"gpu-off-bus", Action::replace}}})) ==
        "gpu-off-bus n1 replace\n");
}

TEST_CASE("metrics escape their labels and hold no series twice") {
  const std::string name = "n\"} 1\n\\";
  const std::string metrics = fleet_prometheus(fed_fleet(
      {host_with_lost_gpu(name), host_with_lost_gpu(name), {.host = name, .verdict = Verdict::clean}}));
  std::vector<std::string_view> samples = split(trim(metrics), '\n');
  std::erase_if(samples, [](std::string_view line) { return line.starts_with('#'); });
  REQUIRE(samples.size() == 2);
  CHECK(samples[0] == R"(topotriage_verdict{host="n\"} 1\\x0a\\",verdict="fault"} 1)");
  CHECK(samples[1].ends_with(
      R"(code="gpu-off-bus",severity="error",device="0000:9b:00.0",action="power-cycle"} 1)"));
}

}  // namespace topotriage
