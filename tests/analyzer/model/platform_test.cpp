#include "tests/support/diagnose.h"
#include "tests/support/fabric_inputs.h"

namespace topotriage {
namespace {

namespace in = fabric_inputs;

Platform platform_in(const std::string& text) {
  return diagnose_text(text).machine.platform;
}

Platform platform_with_gpus(const std::string& name, size_t count) {
  const in::QueriedGpu gpu{.name = name, .state = "N/A", .status = "N/A", .clique = "N/A", .cluster = "N/A"};
  return platform_in(in::gpu_query(std::vector(count, gpu)));
}

}  // namespace

TEST_CASE("the bus, not the GPU's name, says whether Fabric Manager is needed") {
  const Platform hgx = platform_in(in::hgx_h100_listing());
  CHECK(hgx.name == "HGX H100");
  CHECK(hgx.needs_fabric_manager == true);
  CHECK(hgx.is_switched);
  CHECK(hgx.expected_gpus == 8);
  CHECK(hgx.expected_nvswitches == 4);

  CHECK(platform_in(in::pci_listing("2330", 4, 0)).needs_fabric_manager == false);
  CHECK(platform_in(in::pci_listing("2331", 8, 0)).needs_fabric_manager == false);
  CHECK(platform_in(in::pci_listing("2941", 4, 0)).needs_fabric_manager == false);
  CHECK(platform_in(in::pci_listing("2901", 8, 0)).needs_fabric_manager == true);
}

TEST_CASE("without a PCI listing only some GPUs settle the platform") {
  CHECK(platform_with_gpus("NVIDIA A100-SXM4-80GB", 8).needs_fabric_manager == true);
  CHECK(platform_with_gpus("NVIDIA A100-SXM4-80GB", 4).needs_fabric_manager == std::nullopt);
  CHECK(platform_with_gpus("NVIDIA H200", 1).needs_fabric_manager == false);
  CHECK(platform_with_gpus("NVIDIA H200 NVL", 8).needs_fabric_manager == false);
  CHECK(platform_with_gpus("NVIDIA GH200 480GB", 2).needs_fabric_manager == false);
  CHECK(platform_with_gpus("Tesla V100-SXM2-32GB", 8).needs_fabric_manager == false);
  CHECK(platform_with_gpus("NVIDIA Graphics Device", 8).needs_fabric_manager == std::nullopt);
}

TEST_CASE("a guest with no NVSwitch leaves the fabric to its host") {
  const Machine guest = build_machine(facts_of(in::pci_listing("2330", 8, 0)), true);
  CHECK(guest.platform.needs_fabric_manager == false);
  CHECK(alarms(diagnose(guest, builtin_rulebook())).empty());
}

TEST_CASE("the fixtures' platforms are named, and Grace root ports are not NVSwitches") {
  const auto platform_of = [](std::string_view name) { return diagnose_fixture(name).machine.platform; };
  CHECK(platform_of("hgx-a100").expected_nvswitches == 6);
  CHECK(platform_of("hgx-b200").needs_fabric_manager == true);
  CHECK(platform_of("gb300").name == "GB300 NVL tray");
  CHECK(platform_of("gb300").needs_fabric_manager == false);
}

TEST_CASE("NVSwitches are counted against the baseboard") {
  CHECK(alarms(diagnose_text(in::pci_listing("2330", 8, 3))) == Codes{"nvswitch-missing"});
  CHECK(tally_of(diagnose_text(in::hgx_h100_listing()), "nvswitch-missing").passed == 4);
  CHECK(alarms(diagnose_text(in::pci_listing("2330", 8, 0))) == Codes{"nvswitch-missing"});
  // Partial passthrough gives a guest some GPUs and some switches.
  CHECK(alarms(diagnose_text(in::pci_listing("2330", 2, 1))).empty());
}

}  // namespace topotriage
