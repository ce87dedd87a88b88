#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/fabric_inputs.h"

namespace topotriage {
namespace {

namespace in = fabric_inputs;

// A healthy GPU and this one.
Diagnosis diagnose_tray_with(const in::QueriedGpu& gpu) {
  return diagnose_text(in::gpu_query({{}, gpu}));
}

}  // namespace

TEST_CASE("a registered, healthy tray passes every fabric check") {
  const Diagnosis diagnosis = diagnose_tray_with({});
  CHECK(diagnosis.findings.empty());
  for (const char* code : {"fabric-not-registered", "fabric-registration-failed", "fabric-unhealthy",
                           "fabric-degraded", "fabric-clique-mismatch"}) {
    CHECK(tally_of(diagnosis, code).passed == 2);
  }
}

TEST_CASE("a waiting GPU on a tray points to the rack, not to this host") {
  const Diagnosis diagnosis = diagnose_tray_with({.state = "In Progress", .status = "N/A", .clique = "N/A"});
  CHECK(alarms(diagnosis) == Codes{"fabric-not-registered"});
  CHECK(diagnosis.findings.at(0).devices == std::vector{pci_address("0000:21:00.0")});
  CHECK(contains(diagnosis.findings.at(0).fix, "NMX-C"));
}

TEST_CASE("Completed without Success is a failed registration") {
  CHECK(alarms(diagnose_tray_with({.status = "Insufficient Resources", .clique = "0"})) ==
        Codes{"fabric-registration-failed"});
}

TEST_CASE("a lone GPU's fabric is not judged, but a fragment's is") {
  CHECK(alarms(diagnose_text(in::gpu_query({{.name = "NVIDIA H200", .status = "Unknown Error"}}))).empty());
  CHECK(alarms(diagnose_text("Fabric\n    State : Completed\n    Status : Timeout\n")) ==
        Codes{"fabric-registration-failed"});
}

TEST_CASE("every health field is judged") {
  const std::vector<std::pair<std::string, Codes>> fields = {
      {"Summary : Unhealthy", {"fabric-unhealthy"}},
      {"Route Unhealthy : True", {"fabric-unhealthy"}},
      {"Access Timeout Recovery : True", {"fabric-unhealthy"}},
      {"Incorrect Configuration : Insufficient NVLinks", {"fabric-unhealthy"}},
      {"Partition Assigned : False", {"fabric-unhealthy"}},
      {"Summary : Limited Capacity", {"fabric-degraded"}},
      {"Bandwidth : Degraded", {"fabric-degraded"}},
      {"Route Recovery in progress : True", {"fabric-degraded"}},
      {"Incorrect Configuration : None", {}},
      {"Partition Assigned : True", {}},
      {"Route Unhealthy : False", {}},
  };
  for (const auto& field : fields) {
    INFO(field.first);
    CHECK(alarms(diagnose_tray_with({.health = field.first})) == field.second);
  }
}

TEST_CASE("a running Fabric Manager does not erase a bad fabric state") {
  const std::string query =
      in::gpu_query({{.name = "NVIDIA B200"}, {.name = "NVIDIA B200", .health = "Summary : Unhealthy"}});
  CHECK(alarms(diagnose_text(in::unit_status("active (running)") + in::good_start("10:00:00") + query)) ==
        Codes{"fabric-unhealthy"});
}

TEST_CASE("the GPU outside the others' clique is blamed") {
  for (const in::QueriedGpu& odd :
       {in::QueriedGpu{.clique = "9"}, {.cluster = "00000000-0000-4000-8000-00000000000b"}}) {
    const Diagnosis diagnosis = diagnose_text(in::gpu_query({{}, odd, {}}));
    CHECK(finding_of(diagnosis, "fabric-clique-mismatch").devices ==
          std::vector{pci_address("0000:21:00.0")});
  }
}

TEST_CASE("a restart with no GPU reset is seen in either log") {
  const std::string unknown_gpu =
      in::logged("11:00:00", "ERROR", "failed to find the GPU handle 5 in the multicast team request");
  const std::string out_of_sync =
      "Mar 03 09:00:00 node1 kernel: NVRM: Check failed: NVLink fabric state cached by the driver is out of "
      "sync\n";
  CHECK(alarms(diagnose_text(in::good_start("10:00:00") + unknown_gpu)) == Codes{"fabric-state-stale"});
  // Only a reset, not another start, clears the driver's copy.
  CHECK(alarms(diagnose_text(out_of_sync + in::good_start("10:00:00"))) == Codes{"fabric-state-stale"});
  CHECK(alarms(diagnose_text(in::logged("11:00:00", "INFO", "magic Id:adbc request Id:1f status:0 type:3")))
            .empty());
}

TEST_CASE("NCCL's multicast failures are the fabric's, unless memory ran out") {
  CHECK(alarms(diagnose_text("NCCL WARN Failed to bind NVLink SHARP (NVLS) Multicast memory\n")) ==
        Codes{"fabric-multicast-failed"});
  CHECK(alarms(diagnose_text("transport/nvls.cc:9 NCCL WARN Cuda failure 1 'invalid argument'\n")) ==
        Codes{"fabric-multicast-failed"});
  CHECK(alarms(diagnose_text("transport/nvls.cc:9 NCCL WARN Cuda failure 2 'out of memory'\n")) ==
        Codes{"job-out-of-memory"});
}

TEST_CASE("error 802 is folded under its cause, and is history only by the clock") {
  const std::string_view error = "Error 802: system not yet initialized\n";
  const Diagnosis explained = diagnose_text(std::string(error) + in::failed_start("10:00:00", in::mismatch));
  CHECK(alarms(explained) == Codes{"fm-version-mismatch", "cuda-system-not-ready"});
  CHECK(finding_of(explained, "cuda-system-not-ready").caused_by == 0);

  CHECK(alarms(diagnose_text(std::string(error) + in::good_start("10:00:00"))) ==
        Codes{"cuda-system-not-ready"});
  CHECK(alarms(diagnose_text(in::journal("09:00:00", "job", error) + in::good_start("10:00:00"))).empty());
}

TEST_CASE("a trunk link is down until NVLSM sees that port active again") {
  const std::string down = in::logged(
      "10:00:00", "WARNING", "Trunk port failure detected for switch GUID 0xb1 and slot 2 port number 40");
  const auto up = [](int port) {
    return fmt::format(
        "Mar 03 10:05:00 100000 [85BA8640] 0x02 -> osm: Switch 0xb1 MF0;sw/U1 port {} changed state from "
        "ARMED to ACTIVE\n",
        port);
  };
  CHECK(alarms(diagnose_text(down + up(41))) == Codes{"nvlink-trunk-down"});
  CHECK(alarms(diagnose_text(down + up(40))).empty());
}

}  // namespace topotriage
