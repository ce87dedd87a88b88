#include <algorithm>

#include "parsers/formats/format.h"
#include "tests/support/pci_samples.h"

namespace topotriage {
namespace {

constexpr std::string_view port_folder = "node/sys/devices/pci0000:00/0000:00:03.0/";

std::string nic_file(std::string_view name) {
  return fmt::format("{}0000:08:00.0/{}", port_folder, name);
}

Files small_sysfs() {
  return {
      {std::string(port_folder) + "config", ConfigSample(0x8086, 0x352a, 0x060400).put16(0x42, 0x42).bytes},
      {nic_file("config"), ConfigSample(0x15b3, 0x1021, 0x020700).bytes},
      {nic_file("numa_node"), std::string("1\n\0\0\0", 5)},
      {nic_file("driver"), "-> ../../../../bus/pci/drivers/mlx5_core"},
      {nic_file("iommu_group"), "-> ../../../../kernel/iommu_groups/12"},
      {nic_file("infiniband/mlx5_3/"), ""},
      {nic_file("net/ib0/address"), "00:11\n"},
      {"node/sys/bus/pci/devices/0000:08:00.0", "-> ../../../devices/pci0000:00/0000:00:03.0/0000:08:00.0"},
      {"node/sys/bus/pci/slots/6/address", "0000:08:00\n"},
  };
}

Machine sysfs_with(const std::string& path, const std::string& content) {
  Files files = small_sysfs();
  files[path] = content;
  return build_machine(facts_of_files(files));
}

}  // namespace

TEST_CASE("sysfs gives each function its place, names and links") {
  const Machine machine = build_machine(facts_of_files(small_sysfs()));
  const PciDevice& nic = device_at(machine, "0000:08:00.0");
  CHECK(nic.kind == DeviceKind::nic);
  CHECK(nic.parent == pci_address("0000:00:03.0"));
  CHECK(nic.sysfs_path == "/sys/devices/pci0000:00/0000:00:03.0/0000:08:00.0");
  CHECK(nic.numa_node == 1);
  CHECK(nic.slot == "6");
  CHECK(nic.iommu_group.value().value == 12);
  CHECK(nic.driver.value().value == "mlx5_core");
  CHECK(nic.rdma_names == std::vector<std::string>{"mlx5_3"});
  CHECK(nic.child_names.at("net").contains("ib0"));
  CHECK(machine.pci.is_complete);
  CHECK(machine.errors.empty());
}

TEST_CASE("files that touch hardware are claimed, so that nothing opens them") {
  Facts facts;
  const std::unique_ptr<PathParser> parser =
      std::ranges::find(all_formats(), "PCI sysfs", &Format::name)->by_path(facts);
  for (const char* name : {"resource0", "resource2_wc", "rom", "reset", "power/control"}) {
    CHECK(parser->claim({.path = nic_file(name)}) == Claim::name);
  }
  CHECK(parser->claim({.path = "copy/0000:08:00.0/resource0"}) == Claim::name);
  CHECK(parser->claim({.path = nic_file("resource")}) == Claim::content);
  CHECK(parser->claim({.path = "proc/driver/nvidia/gpus/0000:08:00.0/information"}) == Claim::none);
}

TEST_CASE("a tarball of sysfs links only is a failed collection") {
  const Diagnosis diagnosis = diagnose_files(
      {{"sys/bus/pci/devices/0000:08:00.0", "-> ../../../devices/pci0000:00/0000:00:03.0/0000:08:00.0"}});
  CHECK(has_error(diagnosis.machine.errors, ErrorType::collection_failed));
  CHECK(diagnosis.machine.topology.topology_class == TopologyClass::unknown);
  CHECK(diagnosis.verdict == Verdict::inconclusive);
}

TEST_CASE("short or bad config space and VPD get their typed errors") {
  const std::string config = small_sysfs().at(nic_file("config"));
  CHECK(has_error(sysfs_with(nic_file("config"), config.substr(0, 64)).errors, ErrorType::privilege_missing));
  CHECK(has_error(sysfs_with(nic_file("config"), config.substr(0, 100)).errors, ErrorType::dump_malformed));
  CHECK(has_error(sysfs_with(std::string(port_folder) + "config", "").errors, ErrorType::dump_malformed));
  CHECK(has_error(sysfs_with(nic_file("vpd"), "\x90\x7f\x7fSN").errors, ErrorType::dump_malformed));
}

TEST_CASE("bad config space on a device that does not matter is no error") {
  const std::string disk = ConfigSample(0x144d, 0xa80a, 0x010802).put8(0x41, 0x40).bytes;
  CHECK(sysfs_with("node/sys/devices/pci0000:00/0000:00:05.0/config", disk).errors.empty());
}

TEST_CASE("a bridge below itself is an error, and the tree has no loop") {
  const Machine machine = sysfs_with(std::string(port_folder) + "0000:00:03.0/vendor", "0x8086\n");
  CHECK(has_error(machine.errors, ErrorType::dump_malformed));
  CHECK(machine.pci.ancestors(pci_address("0000:08:00.0")).size() == 1);
}

TEST_CASE("root buses are found below Hyper-V's folders and below Intel VMD") {
  const Machine machine = build_machine(facts_of_files({
      {"sys/devices/LNXSYSTM:00/VMBUS:01/47505500-0001/pcic941:00/c941:00:00.0/modalias",
       "pci:v000010DEd000020B2sv000010DEsd00001463bc03sc02i00\n"},
      {"sys/devices/pci0000:00/0000:00:0e.0/pci10000:e0/10000:e0:06.0/class", "0x060400\n"},
  }));
  CHECK(device_at(machine, "c941:00:00.0").kind == DeviceKind::gpu);
  CHECK_FALSE(device_at(machine, "10000:e0:06.0").parent);
}

TEST_CASE("link attributes stand in for config space, and a width of 63 is a dead device") {
  Files files = small_sysfs();
  files[nic_file("config")].resize(64);
  files[nic_file("current_link_speed")] = "16.0 GT/s PCIe\n";
  files[nic_file("current_link_width")] = "8\n";
  CHECK(device_at(build_machine(facts_of_files(files)), "0000:08:00.0").link.value().value == LinkMode{4, 8});
  files[nic_file("current_link_width")] = "63\n";
  CHECK(alarms(diagnose_files(files)) == Codes{"device-not-responding"});
}

TEST_CASE("AER counters are read by either kind of name, and not from a cut file") {
  const std::string path = nic_file("aer_dev_correctable");
  const Machine whole = sysfs_with(path, "Receiver Error 12\nBadTLP 0\nTOTAL_ERR_COR 12\n");
  CHECK(device_at(whole, "0000:08:00.0").corrected_errors.value().value.by_name.at("Receiver Error") == 12);
  const Machine cut = sysfs_with(path, "RxErr 1200\nTOTAL_ERR_COR 12");
  CHECK_FALSE(device_at(cut, "0000:08:00.0").corrected_errors);
}

TEST_CASE("sosreport's raw config space gives the tree") {
  const Machine machine = build_machine(facts_of_files({
      {"sos/proc/bus/pci/0008:00/00.0",
       ConfigSample(0x10de, 0x22b1, 0x060400).put8(0x19, 1).put8(0x1a, 1).bytes},
      {"sos/proc/bus/pci/0008:01/00.0", ConfigSample(0x10de, 0x2941, 0x030200).bytes},
      {"sos/proc/bus/pci/1a/00.1", ConfigSample(0x15b3, 0x1021, 0x020700).bytes},
  }));
  CHECK(device_at(machine, "0008:01:00.0").parent == pci_address("0008:00:00.0"));
  CHECK(device_at(machine, "0000:1a:00.1").kind == DeviceKind::nic);
  CHECK(machine.topology.topology_class == TopologyClass::numa);
}

}  // namespace topotriage
