#include <fmt/ranges.h>

#include "tests/support/pci_samples.h"

namespace topotriage {
namespace {

std::string sketch_of(const Machine& machine) {
  std::string text(to_string(machine.topology.topology_class));
  for (const Complex& complex : machine.topology.complexes) {
    text += fmt::format("\n{} {} with {} and {} on {}", to_string(complex.topology_class),
                        fmt::join(complex.gpus, ","), fmt::join(complex.pfs, ","),
                        complex.dma.value_or(Address{}), complex.numa_node.value_or(-1));
  }
  for (const NicBoard& board : machine.nic_boards) {
    text += fmt::format("\n{} {}", board.model, board.serial.value_or("-"));
    for (const Nic& nic : board.nics) {
      text += fmt::format(" {} below {}", fmt::join(nic.pfs, ","), nic.parent.value_or(Address{}));
    }
  }
  return text;
}

}  // namespace

TEST_CASE("one machine gives one topology and one set of boards in every form") {
  using generator::Form;
  const std::vector<std::tuple<std::string, TopologyClass, size_t, size_t>> machines = {
      {"gb300", TopologyClass::dma, 4, 3},
      {"hgx-h100", TopologyClass::inline_switch, 8, 10},
      {"hgx-b300", TopologyClass::inline_switch, 8, 8},
      {"multi-nic-board", TopologyClass::inline_switch, 4, 2},
      {"vera-rubin", TopologyClass::numa, 2, 10},
      {"flat-guest", TopologyClass::numa, 1, 0},
      {"pcie-box", TopologyClass::none, 0, 0},
  };
  for (const auto& [name, topology_class, complexes, boards] : machines) {
    const Diagnosis reference = diagnose_machine("include " + name, Form::directory);
    CHECK(reference.machine.topology.topology_class == topology_class);
    CHECK(reference.machine.topology.complexes.size() == complexes);
    CHECK(reference.machine.nic_boards.size() == boards);
    CHECK(alarms(reference) == Codes{});
    for (const Form form : {Form::dump, Form::lspci}) {
      const Diagnosis other = diagnose_machine("include " + name, form);
      CHECK(sketch_of(other.machine) == sketch_of(reference.machine));
      CHECK(other.verdict == Verdict::clean);
    }
  }
}

TEST_CASE("V3 pairs a DMA function with a NIC in another domain") {
  const Complex complex = diagnose_machine("include gb300").machine.topology.complexes.at(1);
  CHECK(complex.dma == pci_address("0009:03:00.0"));
  CHECK(complex.gpus == std::vector{pci_address("0009:06:00.0")});
  CHECK(complex.pfs == std::vector{pci_address("0000:03:00.0")});
}

TEST_CASE("a part that does not fit is a finding, and the other complexes stay") {
  for (const char* change :
       {"set 0000:03:00.0 removed", "set 0009:03:00.0 vpd.V3=none", "set 0016:01:00.1 vpd.SN=X1"}) {
    CAPTURE(change);
    const Diagnosis diagnosis = diagnose_machine(fmt::format("include gb300\n{}", change));
    CHECK(alarms(diagnosis) == Codes{"topology-unexpected"});
    CHECK(diagnosis.machine.topology.topology_class == TopologyClass::dma);
    CHECK(diagnosis.machine.topology.complexes.at(0).pfs.size() == 1);
  }
}

TEST_CASE("with no VPD at all the pairs are unknown, which is no fault") {
  const Diagnosis diagnosis = diagnose_machine("include gb300\nset nics vpd=none\nset cx8-dma vpd=none");
  CHECK(alarms(diagnosis) == Codes{});
  CHECK(diagnosis.machine.topology.errors.at(0).type == ErrorType::topology_not_supported);
}

TEST_CASE("a DMA function in an unknown shape is not supported, and its ports are not judged") {
  const Diagnosis diagnosis = diagnose_machine(R"(
root 0000:00
  grace-root
    cx8 chip=a
root 0008:00
  grace-gpu-root acs=0x1c
    cx8-switch
      cx8-switch acs=0x19
        cx8-dma chip=a
      cx8-switch acs=0x15
        gb300
)");
  CHECK(diagnosis.machine.topology.topology_class == TopologyClass::dma);
  CHECK(diagnosis.machine.topology.errors.at(0).type == ErrorType::topology_not_supported);
  CHECK(alarms(diagnosis) == Codes{});
}

TEST_CASE("the ConnectX that manages NVSwitches is no NIC, with or without its VPD") {
  for (const char* description : {"include hgx-b300", "include hgx-b300\nset cx7 vpd=none"}) {
    CHECK(diagnose_machine(description).machine.pci.of_kind(DeviceKind::nic_switch_manager).size() == 4);
  }
}

TEST_CASE("VFs on a host are in no board and no complex") {
  for (const generator::Form form : {generator::Form::dump, generator::Form::lspci}) {
    const Machine machine = diagnose_machine("include hgx-h100\nset mlx5_0 vfs=20", form).machine;
    CHECK(machine.pci.of_kind(DeviceKind::nic_vf).size() == 20);
    CHECK(machine.topology.complexes.at(0).pfs.size() == 1);
    CHECK(machine.nic_boards.size() == 10);
  }
}

TEST_CASE("a GPU whose NIC is gone falls back to its NUMA node") {
  const Topology topology = diagnose_machine("include hgx-h100\nset mlx5_0 removed").machine.topology;
  CHECK(topology.topology_class == TopologyClass::inline_switch);
  CHECK(topology.complexes.back().topology_class == TopologyClass::numa);
  CHECK(topology.complexes.back().gpus.size() == 1);
}

}  // namespace topotriage
