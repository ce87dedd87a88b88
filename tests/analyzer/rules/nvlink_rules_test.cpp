#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

constexpr std::string_view no_link_up =
    "NVML: Unable to retrieve NVLink information as all links are inActive\n";

TEST_CASE("a module with an inactive link fails") {
  const Diagnosis diagnosis = diagnose_text(sample_links(0, "Tesla V100-SXM2-32GB", "++++++") +
                                            sample_links(1, "Tesla V100-SXM2-32GB", "+++-++"));
  CHECK(finding_of(diagnosis, "nvlink-inactive").message ==
        "On GPU 1, only 5 of 6 NVLinks are up (inactive: 3).");
  CHECK(tally_of(diagnosis, "nvlink-inactive").passed == 1);
}

TEST_CASE("an unknown model is judged by its siblings") {
  const std::string first = sample_links(0, "NVIDIA Z900", "+++-");
  CHECK(alarms(diagnose_text(first + sample_links(1, "NVIDIA Z900", "+++-"))) == Codes{});
  CHECK(alarms(diagnose_text(first + sample_links(1, "NVIDIA Z900", "+--+"))) == Codes{"nvlink-inactive"});
}

TEST_CASE("links that are down by design raise no alarm") {
  const auto pair_of = [](std::string_view name, std::string_view links, std::string_view more = "") {
    return fmt::format("{}{}{}{}", sample_links(0, name, links), more, sample_links(1, name, links), more);
  };
  CHECK(alarms(diagnose_text(pair_of("NVIDIA H100 PCIe", "++++--++++--++++--"))) == Codes{});
  CHECK(alarms(diagnose_text(pair_of("NVIDIA GeForce RTX 3090", "", no_link_up))) == Codes{});
  CHECK(alarms(diagnose_text(pair_of("Tesla V100-SXM2-16GB", "+-----"))) == Codes{});
  CHECK(alarms(diagnose_text(sample_links(0, "NVIDIA H200", "") + std::string(no_link_up))) == Codes{});
  CHECK(alarms(diagnose_text(pair_of("NVIDIA H200", "", no_link_up))) == Codes{"nvlink-inactive"});
}

TEST_CASE("a list of links that was cut is skipped, not passed") {
  const CheckTally tally = tally_of(diagnose_text(sample_links(0, "NVIDIA B200", "++")), "nvlink-inactive");
  CHECK(tally.passed == 0);
  CHECK(tally.failed == 0);
  CHECK(tally.skipped == 1);
  CHECK(alarms(diagnose_text(sample_links(0, "NVIDIA H100 PCIe", "++++--+"))) == Codes{});
}

TEST_CASE("a few replays are normal, and a recovery is not") {
  const std::string gpu = sample_links(0, "NVIDIA H200", "");
  CHECK(alarms(diagnose_text(gpu + "\t Link 0: Replay Errors: 3\n\t Link 0: Recovery Errors: 0\n")) ==
        Codes{});
  CHECK(alarms(diagnose_text(gpu + "\t Link 0: Recovery Errors: 2\n")) == Codes{"nvlink-nonfatal-error"});
}

// Each GPU has two double and two single links.
std::string cube_mesh_cell(int a, int b) {
  const int distance = a ^ b;
  if (distance == 1 || distance == 2) {
    return "NV1";
  }
  return distance == 3 || distance == 4 ? "NV2" : "SYS";
}

TEST_CASE("switches, meshes and bridged pairs are even") {
  for (const std::string& text : {
           sample_matrix(8, [](int, int) { return "NV18"; }),
           sample_matrix(8, cube_mesh_cell),
           sample_matrix(3, cube_mesh_cell),
           sample_matrix(5, [](int a, int b) { return a / 2 == b / 2 ? "NV4" : "PHB"; }),
           sample_matrix(5, [](int a, int b) { return a != 3 && b != 3 ? "NV4" : "PHB"; }),
       }) {
    CAPTURE(text);
    CHECK(alarms(diagnose_text(text)) == Codes{});
  }
}

TEST_CASE("the GPU that has lost links is the one to blame") {
  for (const std::string weak : {"NV16", "SYS"}) {
    CAPTURE(weak);
    const Diagnosis diagnosis =
        diagnose_text(sample_matrix(8, [&](int a, int b) { return a == 5 || b == 5 ? weak : "NV18"; }));
    CHECK(alarms(diagnosis) == Codes{"nvlink-asymmetric"});
    CHECK(finding_of(diagnosis, "nvlink-asymmetric").message.starts_with("GPU 5: "));
  }
}

TEST_CASE("a mesh that lacks a link and a half-seated bridge are uneven") {
  const std::string mesh =
      sample_matrix(8, [](int a, int b) { return a + b == 1 ? "PIX" : cube_mesh_cell(a, b); });
  CHECK(finding_of(diagnose_text(mesh), "nvlink-asymmetric").message.starts_with("GPUs 0 and 1: "));

  const std::string pairs = sample_matrix(
      4, [](int a, int b) { return a / 2 != b / 2 ? "NODE" : fmt::format("NV{}", a < 2 ? 12 : 8); });
  CHECK(finding_of(diagnose_text(pairs), "nvlink-asymmetric").message.starts_with("GPUs 2 and 3: "));
}

TEST_CASE("a narrower bond on every GPU of a switched board is a fault") {
  std::string gpus;
  for (int gpu = 0; gpu < 8; ++gpu) {
    gpus += sample_links(gpu, "NVIDIA B200", "");
  }
  CHECK(has_finding(diagnose_text(gpus + sample_matrix(8, [](int, int) { return "NV9"; })),
                    "nvlink-asymmetric"));
  CHECK(alarms(diagnose_text(gpus + sample_matrix(8, [](int, int) { return "NV18"; }))) == Codes{});
}

TEST_CASE("peers across sockets are worth knowing and no alarm") {
  const Diagnosis diagnosis =
      diagnose_text(sample_matrix(4, [](int a, int b) { return a / 2 == b / 2 ? "PIX" : "SYS"; }));
  CHECK(contains(finding_of(diagnosis, "gpu-peers-cross-numa").message, "GPU 0,1 to 2,3"));
  CHECK(alarms(diagnosis) == Codes{});
  CHECK(diagnosis.machine.gpus.at_index(3)->cross_numa_peers == std::vector{0, 1});
  CHECK(tally_of(diagnose_text(sample_matrix(2, [](int, int) { return "PIX"; })), "gpu-peers-cross-numa")
            .passed == 1);
}

}  // namespace
}  // namespace topotriage
