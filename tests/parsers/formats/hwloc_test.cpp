#include "tests/support/pci_samples.h"

namespace topotriage {
namespace {

// Node 2 is a GPU's memory, which hwloc counts with the package.
std::string hwloc_sample(std::string_view version, std::string_view interface, int openfabrics_type) {
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<topology{0}>
 <object type="Machine" nodeset="0x00000007">
  <info name="DMIProductName" value="Test Server"/>
  <info name="HostName" value="node3"/>
  <object type="Package" nodeset="0x00000006">
   <object type="NUMANode" os_index="2" subtype="GPUMemory" nodeset="0x00000004"/>
   <object type="Bridge" bridge_type="0-1" bridge_pci="0000:[10-12]">
    <object type="Bridge" pci_busid="0000:10:01.0" pci_type="0604 [1022:153e] [1022:1453] 00{1}">
     <object type="PCIDev" pci_busid="0000:11:00.0" pci_type="0302 [10de:2335] [10de:18be] a1{1}">
      <info name="PCISlot" value="7"/>
     </object>
    </object>
    <object type="PCIDev" pci_busid="0000:10:02.0" pci_type="0200 [14e4:1750] [14e4:1750] 00{1}">
     <object type="OSDev" name="bnxt_re0" osdev_type="{2}"/>
    </object>
   </object>
  </object>
 </object>
</topology>
)",
                     version, interface, openfabrics_type);
}

}  // namespace

TEST_CASE("hwloc XML of each version gives the tree, the host and RDMA names") {
  for (const std::string& xml : {hwloc_sample("", "", 3), hwloc_sample(R"( version="2.0")", "", 3),
                                 hwloc_sample(R"( version="3.0")", " 00", 48)}) {
    const Machine machine = build_machine(facts_of(xml));
    const PciDevice& gpu = device_at(machine, "0000:11:00.0");
    CHECK(gpu.model == "H200 SXM");
    CHECK(gpu.parent == pci_address("0000:10:01.0"));
    CHECK(gpu.numa_node == 1);
    CHECK(gpu.slot == "7");
    CHECK(device_at(machine, "0000:10:02.0").kind == DeviceKind::nic);
    CHECK(machine.topology.topology_class == TopologyClass::numa);
    CHECK(machine.host.name == "node3");
    CHECK(machine.host.product == "Test Server");
  }
}

TEST_CASE("an absence in hwloc XML proves nothing, and a cut one keeps what came first") {
  const std::string xml = hwloc_sample(R"( version="2.0")", "", 3);
  CHECK_FALSE(build_machine(facts_of(xml)).pci.is_complete);
  const Machine cut = build_machine(facts_of(xml.substr(0, xml.find("0000:10:02.0"))));
  CHECK(has_error(cut.errors, ErrorType::input_truncated));
  CHECK(cut.gpus.all.size() == 1);
}

}  // namespace topotriage
