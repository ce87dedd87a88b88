#include "analyzer/model/fabric/imex_domain_id.h"
#include "analyzer/report/check_fabric.h"
#include "tests/support/diagnose.h"
#include "tests/support/fabric_inputs.h"

namespace topotriage {
namespace {

namespace in = fabric_inputs;

Labels labels_of_tray(const std::string& node_file) {
  return diagnose_files({{"q.txt", in::gpu_query({{}, {}})}, {"nodes_config.cfg", node_file}}).labels;
}

}  // namespace

TEST_CASE("both algorithms give the UUIDs that the device plugin's Go code gives") {
  struct Vector {
    std::vector<std::string> addresses;
    std::string go_random;
    std::string uuid_v5;
  };
  std::vector<std::string> rack;
  for (int i = 1; i <= 18; ++i) {
    rack.push_back(fmt::format("192.0.2.{}", i));
  }
  const std::vector<Vector> vectors = {
      {{"10.0.0.1"}, "1b0ccf9e-b646-5a5d-1379-f0a844aa0cbf", "0bc118b8-3a71-52a4-b275-ac5358e44be1"},
      {{"10.0.0.1", "10.0.0.2"},
       "3e1fac2d-3bec-8fac-958d-e0a0fea23ddb",
       "d11d919c-29bc-5ad5-ab2d-4a1ca7895fec"},
      {{"10.0.0.2", "10.0.0.1"},
       "3e1fac2d-3bec-8fac-958d-e0a0fea23ddb",
       "d11d919c-29bc-5ad5-ab2d-4a1ca7895fec"},
      {{"10.0.0.2", "10.0.0.9", "10.0.0.10", "10.0.0.100"},
       "6da79ae0-d554-9a85-da21-02c87de7768b",
       "633e7987-11a6-50c7-9f19-92f998f3e0c9"},
      {{"fd00::2", "fd00::10", "fd00::a"},
       "b5738c01-7c50-8099-8d0f-118efb4cb74f",
       "2af7854c-7c52-5355-a58a-88fb4b054f99"},
      {{"FD00:0:0:0:0:0:0:2", "fd00::10", "fd00::a"},
       "3eb838d7-49e6-04cc-e89d-3a6f1185cd58",
       "9533ac50-21b8-5b91-a336-7773a556267d"},
      {{"2001:db8::1", "192.0.2.7", "192.0.2.7", "::ffff:192.0.2.8"},
       "48ebb1ad-39bd-b747-8c76-4c70a50d2be5",
       "e0e5da77-cd17-5419-a447-dda2e1a41f95"},
      {rack, "37911976-a7d8-c922-a4b1-483c66e943dc", "3778d9cd-e2ff-56ce-862e-987f07bda64b"},
  };
  for (const Vector& vector : vectors) {
    CHECK(imex_domain_id(vector.addresses, ImexAlgorithm::go_random) == vector.go_random);
    CHECK(imex_domain_id(vector.addresses, ImexAlgorithm::uuid_v5) == vector.uuid_v5);
  }
  // A hash of zero is replaced by Go's default seed.
  CHECK(imex_domain_id({}, ImexAlgorithm::go_random) == "0194fdc2-fa2f-fcc0-41d3-ff12045b73c8");
}

TEST_CASE("a tray with a node list gets both labels") {
  const Labels labels = labels_of_tray(" 10.0.0.2\r\n10.0.0.1\n");
  CHECK(labels.values.at("nvidia.com/gpu.clique") == std::string(in::rack_uuid) + ".7");
  CHECK(labels.values.at("nvidia.com/gpu.imex-domain") == "3e1fac2d-3bec-8fac-958d-e0a0fea23ddb.7");
  CHECK(labels.why_missing.empty());
}

TEST_CASE("anything but bare addresses withholds only the IMEX label") {
  for (const char* file : {"", "10.0.0.1\n\n", "# rack\n10.0.0.1\n", "tray-1\n", "10.0.0.01\n",
                           "10.0.0.1:50000\n", "fe80::1%eth0\n"}) {
    INFO(std::string(file));
    const Labels labels = labels_of_tray(file);
    CHECK(labels.values.size() == 1);
    CHECK(labels.why_missing.size() == 1);
  }
}

TEST_CASE("only attached GPUs of one multi-node clique give a label") {
  const auto count = [](const std::vector<in::QueriedGpu>& gpus) {
    return diagnose_text(in::gpu_query(gpus)).labels.values.size();
  };
  CHECK(count({{}, {.status = "Insufficient Resources", .clique = "0"}}) == 1);
  CHECK(count({{}, {.clique = "8"}}) == 0);
  CHECK(count({{.state = "In Progress", .status = "N/A"}}) == 0);
  CHECK(count({{.cluster = "00000000-0000-0000-0000-000000000000"}}) == 0);
}

TEST_CASE("check-fabric prints NVIDIA's lines, and exits 0 even for a GPU in progress") {
  const std::string query =
      in::gpu_query({{}, {.state = "In Progress", .status = "N/A", .clique = "N/A", .cluster = "N/A"}});
  const CommandOutput output = check_fabric(diagnose_text(query).machine);
  CHECK(output.out ==
        "Discovered 2 GPU(s)\n"
        "GPU 0 (GPU-00000000-0000-0000-0000-000000000020)\n"
        "  clusterUuid : 7b1c0e5a-0000-4000-8000-00000000000a\n"
        "  cliqueId    : 7\n"
        "  state       : completed (3)\n"
        "GPU 1 (GPU-00000000-0000-0000-0000-000000000021)\n"
        "  clusterUuid : 00000000-0000-0000-0000-000000000000\n"
        "  cliqueId    : 0\n"
        "  state       : in_progress (2)\n");
  CHECK(output.exit_code == 0);
}

TEST_CASE("check-fabric exits 2 for a GPU with no fabric, and 1 with no answer from NVML") {
  const auto run = [](const std::string& text) { return check_fabric(diagnose_text(text).machine); };
  const CommandOutput card = run(in::gpu_query({{.name = "NVIDIA L4", .state = "N/A", .status = "N/A"}}));
  CHECK(card.out.ends_with("): fabric NOT SUPPORTED\n"));
  CHECK(card.exit_code == 2);

  const CommandOutput broken = run("Failed to initialize NVML: Driver/library version mismatch\n");
  CHECK(broken.err == "nvmlInit: Driver/library version mismatch\n");
  CHECK(broken.exit_code == 1);

  CHECK(run(in::hgx_h100_listing()).exit_code == 1);
  CHECK(run(in::gpu_query({{}, {.state = "GPU is lost", .status = "GPU is lost", .clique = "GPU is lost"}}))
            .err.starts_with("GetGpuFabricInfo[1]: "));
}

}  // namespace topotriage
