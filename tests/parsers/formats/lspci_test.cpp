#include "parsers/facts/text.h"
#include "tests/support/pci_samples.h"

namespace topotriage {
namespace {

constexpr std::string_view verbose_listing = R"(00:00.0 Host bridge: Intel Corporation Device 09a2 (rev 04)
	Control: I/O- Mem- BusMaster-

00:01.0 PCI bridge: Intel Corporation Device 352a (rev 04) (prog-if 00 [Normal decode])
	Control: I/O+ Mem+ BusMaster+
	Bus: primary=00, secondary=19, subordinate=19, sec-latency=0
	Capabilities: [40] Express (v2) Root Port (Slot+), MSI 00
		LnkCap:	Port #1, Speed 32GT/s, Width x16, ASPM L1
			ClockPM- Surprise+ LLActRep+
		LnkSta:	Speed 32GT/s (ok), Width x16 (ok)
	Capabilities: [148 v1] Access Control Services
		ACSCap:	SrcValid+ TransBlk+ ReqRedir+ CmpltRedir+ UpstreamFwd+ EgressCtrl- DirectTrans-
		ACSCtl:	SrcValid+ TransBlk- ReqRedir- CmpltRedir- UpstreamFwd- EgressCtrl- DirectTrans-
	Kernel driver in use: pcieport

19:00.0 3D controller: NVIDIA Corporation Device 2331 (rev a1)
	Subsystem: NVIDIA Corporation Device 1626
	Physical Slot: 4
	Control: I/O- Mem+ BusMaster+
	NUMA node: 1
	IOMMU group: 31
	Region 0: Memory at 96000000 (64-bit, prefetchable) [size=16M]
	Region 2: Memory at 210000000000 (64-bit, prefetchable) [size=128G]
	Capabilities: [60] Express (v2) Endpoint, MSI 00
		LnkCap:	Port #0, Speed 32GT/s, Width x16, ASPM L1
		LnkSta:	Speed 32GT/s (ok), Width x16 (ok)
	Kernel driver in use: nvidia
	Kernel modules: nouveau, nvidia

)";

Machine machine_of_lspci(std::string_view text) {
  return build_machine(facts_of(text));
}

Diagnosis diagnose_changed_listing(std::string_view from, std::string_view to) {
  return diagnose_text(replace_first(std::string(verbose_listing), from, to));
}

}  // namespace

TEST_CASE("lspci's first line is read in each layout") {
  for (const char* line : {
           "19:00.0 3D controller: NVIDIA Corporation Device 2330 (rev a1)",
           "19:00.0 3D controller: NVIDIA Corporation GH100 [H100 SXM5 80GB] (rev a1)",
           "0000:19:00.0 3D controller [0302]: NVIDIA Corporation Device [10de:2330] (rev a1)",
           "19:00.0 0302: 10de:2330 (rev a1)",
           "19:00.0 Class 0302: Device 10de:2330 (rev a1)",
           "0000:15:01.0/19:00.0 3D controller: NVIDIA Corporation Device 2330",
           "0000:19:00.0 0x030200: Vendor 0x10de Device 0x2330 (rev 0xa1)",
       }) {
    CAPTURE(line);
    const Machine machine = machine_of_lspci(line);
    CHECK(device_at(machine, "0000:19:00.0").kind == DeviceKind::gpu);
    CHECK(device_at(machine, "0000:19:00.0").model == "H100 SXM");
    CHECK_FALSE(machine.pci.is_complete);
    CHECK(machine.topology.topology_class == TopologyClass::unknown);
  }
}

TEST_CASE("prose that starts with an address is no listing") {
  CHECK(facts_of("0000:19:00.0 is the bad one: it hangs\n0000:19:00.0: link down\n").pci.listings.empty());
}

TEST_CASE("verbose lspci is read with or without its tabs") {
  std::string flat(verbose_listing);
  std::erase_if(flat, [](char c) { return c == '\t'; });
  for (const std::string_view text : {verbose_listing, std::string_view(flat)}) {
    const Machine machine = machine_of_lspci(text);
    const PciDevice& gpu = device_at(machine, "0000:19:00.0");
    CHECK(gpu.parent == pci_address("0000:00:01.0"));
    CHECK(gpu.numa_node == 1);
    CHECK(gpu.slot == "4");
    CHECK(gpu.subsystem_id == 0x1626);
    CHECK(gpu.iommu_group.value().value == 31);
    CHECK(gpu.driver.value().value == "nvidia");
    CHECK(gpu.link.value().evidence.line == 26);
    CHECK(device_at(machine, "0000:00:01.0").acs.value().value.control == 1);
    CHECK(machine.pci.is_complete);
    CHECK(machine.topology.topology_class == TopologyClass::none);
  }
}

TEST_CASE("a function that is listed twice, with and without its domain, is one device") {
  const Machine machine =
      machine_of_lspci("0000:19:00.0 3D controller [0302]: NVIDIA Corporation Device [10de:2331]\n\n" +
                       std::string(verbose_listing));
  CHECK(machine.pci.devices.size() == 3);
  CHECK(machine.errors.empty());
}

TEST_CASE("two listings with different parts at one address are not merged silently") {
  const std::string text =
      std::string(verbose_listing) + "19:00.0 3D controller: NVIDIA Corporation Device 20b5\n";
  CHECK(has_error(machine_of_lspci(text).errors, ErrorType::input_mixed));
}

TEST_CASE("what grep leaves of lspci proves no absence") {
  const Diagnosis diagnosis = diagnose_text(
      "19:00.0 3D controller: NVIDIA Corporation Device 2330 (rev a1)\n"
      "\t\tLnkCap:\tPort #0, Speed 32GT/s, Width x16\n"
      "\t\tLnkSta:\tSpeed 32GT/s (ok), Width x8 (downgraded)\n"
      "\t\tLnkSta:\tSpeed 8GT/s (ok), Width x1 (ok)\n");
  const PciDevice& gpu = device_at(diagnosis.machine, "0000:19:00.0");
  CHECK(gpu.link.value().value.width == 8);
  CHECK_FALSE(gpu.ats);
  CHECK_FALSE(gpu.driver);
  CHECK(alarms(diagnosis) == Codes{"pcie-link-width-degraded"});
  CHECK(tally_of(diagnosis, "pcie-link-width-degraded").passed == 0);
  CHECK(facts_of("ACSCtl:\tSrcValid+ TransBlk- ReqRedir+\n").anything_recognized());
}

TEST_CASE("no cut of a healthy listing raises an alarm") {
  for (size_t size = 1; size < verbose_listing.size(); size += size < 700 ? 13 : 1) {
    CAPTURE(size);
    CHECK(alarms(diagnose_text(verbose_listing.substr(0, size))) == Codes{});
  }
  const Facts cut = facts_of(before(verbose_listing, "\tKernel driver in use: nvidia"));
  CHECK(has_error(cut.errors, ErrorType::input_truncated));
}

TEST_CASE("a listing that stops inside any block is cut, and one that only lost its last blank line is not") {
  const std::string text = std::string(verbose_listing) +
                           "ff:00.0 System peripheral: Intel Corporation Device 3250\n"
                           "\tControl: I/O- Mem- BusMaster-\n";
  CHECK(facts_of(text).errors.empty());
  CHECK(has_error(facts_of(text + "\tCapabilities: [40] Exp").errors, ErrorType::input_truncated));
}

TEST_CASE("lspci without root is a typed error") {
  const Diagnosis diagnosis =
      diagnose_changed_listing("[60] Express (v2) Endpoint, MSI 00", "<access denied>");
  CHECK(has_error(diagnosis.machine.errors, ErrorType::privilege_missing));
  CHECK_FALSE(device_at(diagnosis.machine, "0000:19:00.0").ats);
}

TEST_CASE("lspci shows a dead GPU, a BAR with no address and the wrong driver") {
  CHECK(diagnose_text(verbose_listing).verdict == Verdict::clean);
  CHECK(alarms(diagnose_changed_listing("2331 (rev a1)", "2331 (rev ff)")) == Codes{"gpu-off-bus"});
  CHECK(alarms(diagnose_changed_listing("210000000000", "<unassigned>")) == Codes{"bar-unassigned"});
  CHECK(alarms(diagnose_changed_listing("\tKernel driver in use: nvidia\n", "")) ==
        Codes{"driver-not-loaded"});
  CHECK(alarms(diagnose_changed_listing("use: nvidia", "use: nouveau")) == Codes{"gpu-held-by-other-driver"});
  const Diagnosis passed_through = diagnose_changed_listing("use: nvidia", "use: vfio-pci");
  CHECK(finding_of(passed_through, "gpu-held-by-other-driver").severity == Severity::info);
}

TEST_CASE("a hex dump alone gives the link, in the rows of lspci, od or xxd") {
  const std::string bytes = ConfigSample(0x10de, 0x2330, 0x030200).put16(0x52, 0x84).bytes.substr(0, 256);
  for (const std::string_view style : {"{:02x}:", "{:06x}", "{:08x}:"}) {
    std::string text = "0000:19:00.0 0302: Vendor 10de Device 2330 (rev a1)";
    for (size_t i = 0; i < bytes.size(); ++i) {
      text += i % 16 == 0 ? "\n" + fmt::format(fmt::runtime(style), i) : "";
      text += fmt::format("{}{:02x}", style == "{:08x}:" && i % 2 == 1 ? "" : " ",
                          static_cast<uint8_t>(bytes[i]));
    }
    CHECK(device_at(machine_of_lspci(text), "0000:19:00.0").link.value().value == LinkMode{4, 8});
  }
}

TEST_CASE("a GPU's VFs are not GPUs, even in a plain listing") {
  const Machine machine = machine_of_lspci(
      "08:00.0 3D controller: NVIDIA Corporation GA107GL [A2 / A16] (rev a1)\n"
      "08:00.4 3D controller: NVIDIA Corporation GA107GL [A2 / A16] (rev a1)\n"
      "08:01.0 3D controller: NVIDIA Corporation GA107GL [A2 / A16] (rev a1)\n");
  CHECK(machine.pci.of_kind(DeviceKind::gpu).size() == 1);
  CHECK(machine.pci.of_kind(DeviceKind::gpu_vf).size() == 2);
}

TEST_CASE("the drawing of lspci -tv gives the tree, whatever its spacing") {
  const std::string tree =
      "-+-[0000:16]-+-00.0-[17-1b]----00.0-[18-1b]--+-08.0-[19]--\n"
      " |           |                               +-09.0-[1a]--+-00.0  NVIDIA Corporation GA102GL [RTX "
      "A6000]\n"
      " | | | \\-00.1  NVIDIA Corporation GA102 High Definition Audio Controller\n"
      " | | \\-10.0-[1b]----00.0  Mellanox Technologies MT28908 Family [ConnectX-6]\n"
      " |           \\-05.0  Intel Corporation Device 2034\n"
      " \\-[0000:00]---00.0  Intel Corporation Device 2020\n";
  const Machine machine = machine_of_lspci(tree);
  CHECK(machine.pci.devices.size() == 10);
  CHECK(device_at(machine, "0000:1a:00.1").parent == pci_address("0000:18:09.0"));
  CHECK(device_at(machine, "0000:1a:00.0").model == "RTX A6000");
  CHECK(machine.gpus.all.size() == 1);
  CHECK(machine.topology.topology_class == TopologyClass::inline_switch);
  CHECK(has_error(facts_of(before(tree, " \\-[0000:00]")).errors, ErrorType::input_truncated));
}

TEST_CASE("what grep leaves of a tree gives only the addresses that it spells out") {
  const Machine machine = machine_of_lspci(
      " |           |                               \\-10.0-[1a]----00.0  NVIDIA Corporation Device 20b5\n");
  CHECK(machine.pci.devices.size() == 1);
  CHECK(device_at(machine, "0000:1a:00.0").kind == DeviceKind::gpu);
  CHECK_FALSE(machine.pci.has_hierarchy);
}

}  // namespace topotriage
