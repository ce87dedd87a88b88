#include "analyzer/report/picture.h"
#include "analyzer/report/tree_report.h"
#include "tests/support/small_machine.h"

namespace topotriage {

TEST_CASE("the tree folds ports, joins a NIC's functions, and counts what it leaves out") {
  const std::string tree = tree_report(diagnose_small_machine());
  CHECK(contains(tree, "NUMA node 0"));
  CHECK(contains(line_with(tree, "0000:10:01.0"), "└─ root port"));
  CHECK(contains(line_with(tree, "0000:11:00.0"), "   └─ switch"));
  const std::string nic = line_with(tree, "0000:13:00.0, .1");
  CHECK(contains(nic, "x16 Gen5"));
  CHECK(contains(nic, "ConnectX-7, slot 3, board MT"));
  CHECK(contains(line_with(tree, "0000:14:00.0"), "└─ GPU 0"));
  CHECK_FALSE(contains(tree, "0000:12:00.0"));
  CHECK(contains(tree, "Not drawn: 1 NVMe drive and 1 other PCI function."));
  CHECK_FALSE(contains(tree, "←"));
  CHECK_FALSE(contains(tree, "\x1b"));
}

TEST_CASE("the tree marks a cause, its consequences and an unrelated warning differently") {
  const std::string tree = tree_report(diagnose_fixture("hgx-h100-gpu-off-bus"));
  const std::string gpu = line_with(tree, "0000:9b:00.0");
  CHECK(gpu.starts_with("✕ 1"));
  CHECK(gpu.ends_with("not responding  ← gpu-off-bus"));
  CHECK(line_with(tree, "0000:83:00.0").starts_with("↳ 1"));
  CHECK(line_with(tree, "0000:4b:00.0").starts_with("▲ 2"));
  CHECK(contains(line_with(tree, "0000:4b:00.0"), "x8 "));
  CHECK(line_with(tree, "0000:3a:00.0").starts_with("     "));
}

TEST_CASE("the tree shows a port that is to blame, and which NIC a DMA function belongs to") {
  const std::string tree = tree_report(diagnose_fixture("gb300-acs-default"));
  CHECK(line_with(tree, "0008:02:00.0").ends_with("← acs-mismatch"));
  CHECK(contains(line_with(tree, "0002:03:00.0"), "serves GPU 0"));
  CHECK(contains(line_with(tree, "0002:03:00.0"), "NIC 2 of 2"));
  CHECK(contains(line_with(tree, "0008:03:00.0"), "pairs with"));
}

TEST_CASE("a device that does not matter is drawn once a finding names it") {
  Diagnosis diagnosis = diagnose_small_machine();
  diagnosis.findings = {
      {.code = Code("iommu-fault"), .severity = Severity::warning, .devices = {pci_address("15:00.0")}}};
  const std::string tree = tree_report(diagnosis);
  CHECK(line_with(tree, "NVMe drive").starts_with("▲ 1"));
  CHECK_FALSE(contains(tree, "Not drawn"));
}

TEST_CASE("a faulty device that the listing lacks is still in the tree") {
  const std::string tree = tree_report(diagnose_small_machine(
      "log 03:00:00 NVRM: Xid (PCI:0000:77:00): 79, pid=1, name=a, GPU has fallen off the bus."));
  CHECK(contains(line_with(after(tree, "Not in the PCI listing"), "0000:77:00.0"), "← gpu-off-bus"));
}

TEST_CASE("with no PCI tree, the GPUs are listed and a cause with no device is still told") {
  Diagnosis diagnosis = diagnose_text("GPU 0: NVIDIA L4 (UUID: GPU-11111111-2222-3333-4444-555555555555)\n");
  diagnosis.findings = {
      {.code = Code("fm-not-running"), .severity = Severity::error, .message = "It has stopped."}};
  const std::string tree = tree_report(diagnosis);
  CHECK(contains(tree, "The input shows no PCI tree"));
  CHECK(contains(line_with(tree, "└─ GPU 0"), "NVIDIA L4"));
  CHECK(contains(tree, "✕ 1  error fm-not-running: It has stopped."));
}

TEST_CASE("a picture of too many devices keeps the faulty one and counts the rest") {
  Diagnosis diagnosis;
  for (uint32_t domain = 0; domain < 1100; ++domain) {
    PciDevice& device = diagnosis.machine.pci.devices[{domain}];
    device.address = {domain};
    device.kind = DeviceKind::gpu;
  }
  diagnosis.findings = {{.code = Code("gpu-off-bus"), .severity = Severity::error, .devices = {{1099}}}};
  const Picture picture = picture_of(diagnosis);
  CHECK(picture.groups.at(0).nodes.back().marks.size() == 1);
  CHECK(picture.left_out == "Not drawn: 76 GPUs.");
}

}  // namespace topotriage
