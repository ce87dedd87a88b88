#include "tests/support/diagnose.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

Gpus queried_gpus(std::string_view text) {
  return diagnose_text(text).machine.gpus;
}

TEST_CASE("-q, -q -x and CSV give the same GPU") {
  const std::string query = R"(Driver Version : 610.62 [Deprecated; use KMD Version]
Attached GPUs : 1
GPU 00000000:9B:00.0
    Product Name : NVIDIA GB200
    MIG Mode
        Current : Disabled
    PCI
        GPU Link Info
            PCIe Generation
                Current : 5
            Link Width
                Current : 16x
    Fabric
        State : Completed
        Status : Success
        CliqueId : 7
        Health
            Summary : Healthy
            Bandwidth : N/A
)";
  const std::string xml = R"(<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v13.dtd">
<nvidia_smi_log><driver_version>610.62</driver_version><attached_gpus>1</attached_gpus>
<gpu id="00000000:9B:00.0"><product_name>NVIDIA GB200</product_name>
<mig_mode><current_mig>Disabled</current_mig></mig_mode>
<pci><pci_gpu_link_info><pcie_gen><current_link_gen>5</current_link_gen></pcie_gen>
<link_widths><current_link_width>16x</current_link_width></link_widths></pci_gpu_link_info></pci>
<fabric><state>Completed</state><status>Success</status><cliqueId>7</cliqueId>
<health><summary>Healthy</summary><bandwidth>N/A</bandwidth></health></fabric>
</gpu></nvidia_smi_log>
)";
  const std::string csv =
      "index, driver_version, pci.bus_id, name, mig.mode.current, pcie.link.gen.current, "
      "pcie.link.width.current, "
      "fabric.state, fabric.status, fabric.cliqueId, fabric.health.summary, fabric.health.bandwidth, "
      "power.draw [W]\n"
      "0, 610.62, 00000000:9B:00.0, NVIDIA GB200, Disabled, 5, 16, Completed, Success, 7, Healthy, [N/A], "
      "90.10 W\n";
  for (const std::string& text : {query, xml, csv}) {
    CAPTURE(text);
    const Gpus gpus = queried_gpus(text);
    REQUIRE(gpus.all.size() == 1);
    const Gpu& gpu = gpus.all[0];
    CHECK(gpus.driver_version.value().value == "610.62");
    CHECK(gpu.index == 0);
    CHECK(gpu.address == pci_address("0000:9b:00.0"));
    CHECK(gpu.name == "NVIDIA GB200");
    CHECK(gpu.is_mig_enabled == false);
    CHECK(gpu.link_generation.value().value == 5);
    CHECK(gpu.link_width.value().value == 16);
    CHECK(gpu.fabric.state.value().value == FabricState::completed);
    CHECK(gpu.fabric.status.value().value == "Success");
    CHECK(gpu.fabric.clique_id.value().value == 7);
    CHECK(gpu.fabric.health.size() == 1);
  }
}

TEST_CASE("one block of eight attached GPUs has no index, unless the command gives it") {
  const std::string text = sample_query_header(8) + sample_query_block(3);
  const Gpus gpus = queried_gpus(text);
  CHECK(gpus.total == 8);
  CHECK_FALSE(gpus.all.at(0).index);
  CHECK(queried_gpus("$ nvidia-smi -q -i 3\n" + text).all.at(0).index == 3);
}

TEST_CASE("a grep fragment gives a GPU for each repeat, whatever its indentation") {
  const Gpus gpus = queried_gpus(
      "Fabric\nState : Completed\nStatus : Success\n--\nFabric\nState : In Progress\nStatus : N/A\n");
  REQUIRE(gpus.all.size() == 2);
  CHECK(gpus.all[1].fabric.state.value().value == FabricState::in_progress);
  CHECK_FALSE(gpus.total);
}

TEST_CASE("a bare status belongs to the fabric only beside a fabric line") {
  const Gpus gpus = queried_gpus("Status: Insufficient Resources\nCliqueId: 0\n");
  CHECK(gpus.all.at(0).fabric.status.value().value == "Insufficient Resources");
  CHECK(gpus.all.at(0).fabric.status.value().evidence.line == 1);
  CHECK(queried_gpus("State: In Progress\nStatus: N/A\n").all.size() == 1);
  CHECK(queried_gpus("Status: In Progress\nOwner: me\n\nState: Completed\nExit Code: 0\n").all.empty());
}

TEST_CASE("other programs' keys make no GPU") {
  CHECK(queried_gpus(" Product Name  : NVIDIA DGX H100\n Serial Number : 123\nModel: 143\n").all.empty());
}

TEST_CASE("CSV with no header is read by its command, or by its values") {
  const Gpus by_command = queried_gpus(
      "$ nvidia-smi --query-gpu=index,pcie.link.width.current --format=csv,noheader\n0, 16\n1, 8\n");
  CHECK(by_command.all.at(1).link_width.value().value == 8);

  const Gpus by_values = queried_gpus("3, NVIDIA B200, 00000000:1B:00.0, 570.124.06, In Progress, N/A\n");
  CHECK(by_values.all.at(0).index == 3);
  CHECK(by_values.all.at(0).address == pci_address("0000:1b:00.0"));
  CHECK(by_values.all.at(0).fabric.state.value().value == FabricState::in_progress);

  CHECK(queried_gpus("NVIDIA H100, eight of them, and all hang\n").all.empty());
  CHECK(queried_gpus("index, name\n0, Alice\n").all.empty());
}

TEST_CASE("a monitoring log keeps one record for a GPU, and its worst sample") {
  std::string with_index = "index, clocks_event_reasons.hw_slowdown\n";
  std::string without_index = "name, clocks_event_reasons.hw_slowdown\n";
  for (int sample = 0; sample < 200; ++sample) {
    const std::string state = sample == 150 ? "Active\n" : "Not Active\n";
    with_index += "0, " + state;
    without_index += "NVIDIA L4, " + state;
  }
  for (const std::string& text : {with_index, without_index}) {
    const GpuListing listing = facts_of(text).gpu.listings.at(0);
    CHECK(listing.gpus.size() + listing.unnamed.size() == 1);
    CHECK(finding_of(diagnose_text(text), "gpu-slowdown").evidence.at(0).line == 152);
  }
}

TEST_CASE("the default table gives its GPUs, and no MIG device or process") {
  const Gpus gpus = queried_gpus(R"(
| NVIDIA-SMI 550.90.07      Driver Version: 550.90.07      CUDA Version: 12.4  |
|   0  NVIDIA H100 80GB HBM3      On  |   00000000:19:00.0 Off |            0 |
| N/A   27C    P0       72W /  700W   |      1MiB /  81559MiB  |  N/A Default |
|                                     |                        |      Enabled |
+-------------------------------------+------------------------+--------------+
| MIG devices:                                                                |
|  0    2   0   0  |    26MiB / 40448MiB    | 60      0 |  3   0   3   0   3  |
| Processes:                                                                  |
|    0   N/A  N/A      4242      C   python                           100MiB  |
)");
  REQUIRE(gpus.all.size() == 1);
  CHECK(gpus.all[0].name == "NVIDIA H100 80GB HBM3");
  CHECK(gpus.all[0].is_mig_enabled == true);
  CHECK(gpus.total == 1);
}

TEST_CASE("check-fabric's output gives each GPU's state") {
  const Gpus gpus =
      queried_gpus(fmt::format("Discovered 2 GPU(s)\nGPU 0 ({})\n  clusterUuid : "
                               "7b968a6d-c8aa-45e1-9e07-e1e51be99c31\n  cliqueId    : 2\n"
                               "  state       : in_progress (2)\nGPU 1 ({}): fabric NOT SUPPORTED\n",
                               sample_uuid(0), sample_uuid(1)));
  REQUIRE(gpus.all.size() == 2);
  CHECK(gpus.all[0].fabric.state.value().value == FabricState::in_progress);
  CHECK(gpus.all[0].fabric.clique_id.value().value == 2);
  CHECK(gpus.all[1].fabric.state.value().value == FabricState::not_supported);
}

TEST_CASE("environment reports and --version give NVIDIA's GPUs and the driver") {
  const Gpus torch = queried_gpus(
      "GPU models and configuration: \nGPU 0: NVIDIA L4\nGPU 1: NVIDIA L4\n\nNvidia driver version  : "
      "535.54.03\n");
  CHECK(torch.all.size() == 2);
  CHECK(torch.driver_version.value().value == "535.54.03");
  CHECK(queried_gpus("GPU 0,1,2: NVIDIA H20\nGPU 0,1,2 Compute Capability: 9.0\n").all.size() == 3);
  CHECK(queried_gpus("GPU models and configuration: AMD Instinct MI300X (gfx942)\n").all.empty());
  CHECK(queried_gpus("DRIVER version      : 550.54.15\n").driver_version.value().value == "550.54.15");
}

TEST_CASE("the driver's information file gives an address even when it has no UUID") {
  const Gpus gpus = queried_gpus(
      "Model: \t\t NVIDIA A10\nIRQ:   \t\t 87\nGPU UUID: \t GPU-????????\nBus Location: \t 0000:1a:00.0\n");
  CHECK(gpus.all.at(0).address == pci_address("0000:1a:00.0"));
  CHECK(gpus.all.at(0).name == "NVIDIA A10");
  CHECK_FALSE(gpus.all.at(0).uuid);
}

}  // namespace
}  // namespace topotriage
