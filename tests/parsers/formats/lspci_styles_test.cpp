// lspci's other styles: -m, -vmm, -P and -PP, and registers that take several lines.
#include <string>

#include "tests/support/diagnose.h"

namespace topotriage {
namespace {

TEST_CASE("-m and -vmm show the function that plain lspci does") {
  for (const std::string_view text : {
           R"(2a:00.0 "3D controller" "NVIDIA Corporation" "Device 2330" -rff -p00 "" "")",
           R"(2a:00.0 "3D controller" "NVIDIA Corporation" "GH100 [H100 SXM5 80GB]" -rff "" "")",
           R"(0000:2a:00.0 "3D controller [0302]" "NVIDIA Corporation [10de]" "New [2330]" -rff "" "")",
           R"(2a:00.0 "0302" "10de" "2330" -rff "10de" "16c1")",
           "Slot:\t2a:00.0\nClass:\t0302\nVendor:\t10de\nDevice:\t2330\nRev:\tff\n\n",
           "Slot: 2a:00.0\nClass: 3D controller [0302]\nVendor: Vendor [10de]\nDevice: Device [2330]\nRev: "
           "ff",
           "Device:\t2a:00.0\nClass:\t3D controller\nVendor:\tNVIDIA Corporation\nDevice:\tDevice "
           "2330\nRev:\tff\n",
       }) {
    INFO(std::string(text));
    const Diagnosis diagnosis = diagnose_text(text);
    const PciDevice* gpu = diagnosis.machine.pci.find(pci_address("2a:00.0"));
    REQUIRE(gpu != nullptr);
    CHECK(gpu->model == "H100 SXM");
    CHECK(alarms(diagnosis) == Codes{"gpu-off-bus"});
  }
}

TEST_CASE("-vmm gives the driver, the NUMA node and the IOMMU group, and a form with a slot gives nothing") {
  const Diagnosis diagnosis = diagnose_text(
      "Slot:\t2a:00.0\nClass:\t0302\nVendor:\t10de\nDevice:\t2330\nDriver:\tnvidia\nModule:\tnouveau\n"
      "Module:\tnvidia\nNUMANode:\t1\nIOMMUGroup:\t41\n\nSlot:\t3a:00.0\nStatus: in use\n");
  REQUIRE(diagnosis.machine.pci.devices.size() == 1);
  const PciDevice& gpu = diagnosis.machine.pci.devices.begin()->second;
  CHECK(gpu.driver->value == "nvidia");
  CHECK(gpu.numa_node == 1);
  CHECK(gpu.iommu_group->value == 41);
}

std::string listing_with_path(std::string_view port_details, std::string_view gpu_path) {
  return fmt::format(
      "00:00.0 Host bridge: Intel Corporation Device 09a2\n"
      "00:03.0 PCI bridge: Intel Corporation Device 352a\n{}"
      "{} 3D controller: NVIDIA Corporation Device 26b9 (rev a1)\n",
      port_details, gpu_path);
}

TEST_CASE("-PP gives the tree, and so does -P where the bridges show their buses") {
  for (const std::string& text :
       {listing_with_path("", "00:03.0/2a:00.0"),
        listing_with_path("\tBus: primary=00, secondary=2a, subordinate=2a\n", "00:03.0/00.0")}) {
    const Machine machine = diagnose_text(text).machine;
    REQUIRE(machine.pci.find(pci_address("2a:00.0")) != nullptr);
    CHECK(machine.pci.find(pci_address("2a:00.0"))->parent == pci_address("00:03.0"));
    CHECK(machine.pci.has_hierarchy);
    CHECK(machine.errors.empty());
  }
}

TEST_CASE("bare -P names its lack, and no address is made up") {
  const Diagnosis diagnosis = diagnose_text(listing_with_path("", "00:03.0/00.0"));
  CHECK(diagnosis.verdict == Verdict::inconclusive);
  CHECK(has_error(diagnosis.machine.errors, ErrorType::dump_malformed));
  CHECK(diagnosis.machine.pci.devices.size() == 2);
  CHECK_FALSE(diagnosis.machine.pci.is_complete);
}

TEST_CASE("the lines that continue a register belong to it") {
  const auto with_ecrc = [](char status, char mask) {
    const auto lines = [](std::string_view label, char sign) {
      return fmt::format(
          "\t\t{}:\tDLP- SDES- TLP- FCP- CmpltTO- RxOF- MalfTLP-\n\t\t\tECRC{} UnsupReq- ACSViol-\n"
          "\t\t\tPoisonTLPBlocked- IDECheck-\n",
          label, sign);
    };
    return diagnose_text("2a:00.0 0302: 10de:2331 (rev a1)\n" + lines("UESta", status) +
                         lines("UEMsk", mask) + lines("UESvrt", '+') +
                         "\t\tCESta:\tRxErr- BadTLP- BadDLLP- Rollover- Timeout-\n")
        .machine.pci.devices.begin()
        ->second.aer.value();
  };
  CHECK(with_ecrc('+', '-').value.uncorrectable == 0x080000);
  CHECK(with_ecrc('+', '-').evidence.line == 3);
  CHECK(with_ecrc('+', '+').value.uncorrectable == 0);
  CHECK(with_ecrc('-', '-').value.uncorrectable == 0);

  const Machine machine =
      diagnose_text(
          "2a:00.0 0604: 1000:c030\n"
          "\tACSCtl: SrcValid+ TransBlk- **ReqRedir+** CmpltRedir+ Upstre\namFwd+ EgressCtrl- DirectTrans-\n")
          .machine;
  REQUIRE(machine.pci.devices.begin()->second.acs);
  CHECK(machine.pci.devices.begin()->second.acs->value.control == 0x1d);
}

}  // namespace
}  // namespace topotriage
