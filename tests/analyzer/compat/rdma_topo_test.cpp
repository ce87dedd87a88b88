#include <algorithm>

#include "analyzer/report/rdma_topo/commands.h"
#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tools/generator/generate.h"

namespace topotriage {
namespace {

constexpr std::string_view one_dma_pair = R"(root 0000:00 numa=0
  grace-root
    cx8-switch
      cx8-switch
        cx8 chip=a pfs=2
      cx8-switch
        nvme
root 0008:00 numa=0
  grace-gpu-root acs=0x1c
    cx8-switch
      cx8-switch acs=0x19
        cx8-dma chip=a
      cx8-switch acs=0x15
        cx8-switch
          cx8-switch
            gb300
)";

constexpr std::string_view one_inline_pair = R"(root 0000:10 numa=1
  amd-root acs=0
    cx8-switch
      cx8-switch acs=0
        cx8 pfs=2
      cx8-switch acs=0
        cx8-switch
          cx8-switch acs=0
            b300
)";

constexpr std::string_view one_numa_node = R"(root 0000:00 numa=0
  vera-root
    cx9 vpd.SN=B
  vera-root
    cx9 vpd.SN=none
root 0008:00 numa=0
  vera-gpu-root
    rubin
)";

constexpr std::string_view one_broadcom_pair = R"(root 0000:00 numa=0
  intel-root
    pex890
      pex890 acs=0
        cx7
      pex890 acs=0
        h100
)";

Machine described_machine(std::string_view base, std::string_view change = "",
                          std::optional<bool> virtualization = std::nullopt,
                          generator::Form form = generator::Form::dump) {
  return build_machine(facts_of_files(generator::generate(fmt::format("{}{}\n", base, change), form)),
                       virtualization);
}

// As a user without root reads them.
Machine machine_with_short_config(std::string_view description) {
  Files files = generator::generate(description, generator::Form::directory);
  for (auto& [path, content] : files) {
    if (path.ends_with("/config")) {
      content.resize(64);
    }
  }
  return build_machine(facts_of_files(files));
}

std::string fail_lines(const CommandOutput& output) {
  std::string lines;
  for (const std::string_view line : split(output.out, '\n')) {
    if (line.starts_with("FAIL\t")) {
      lines += fmt::format("{}\n", after(line, "\t"));
    }
  }
  return lines;
}

}  // namespace

TEST_CASE("topo lists a DMA complex with its PFs and the drive beside them") {
  const Machine machine = described_machine(one_dma_pair);
  CHECK(rdma_topo::topo_text(machine).out ==
        "RDMA NIC=0000:03:00.0, GPU=0008:06:00.0, RDMA DMA Function=0008:03:00.0\n"
        "\tNVIDIA ConnectX-8 adapter card\n"
        "\tNUMA Node: 0\n"
        "\tNIC PCI devices: 0000:03:00.0, 0000:03:00.1\n"
        "\tRDMA devices: mlx5_0, mlx5_1\n"
        "\tNet devices: ibp3s0f0, ibp3s0f1\n"
        "\tDRM device: card0\n"
        "\tNVMe device: nvme0\n");
  CHECK(contains(rdma_topo::topo_json(machine).out, R"("nvme_bdf": "0000:04:00.0")"));
}

TEST_CASE("topo names an inline NIC by its first PF") {
  const std::string text = rdma_topo::topo_text(described_machine(one_inline_pair)).out;
  CHECK(text.starts_with("RDMA NIC=0000:13:00.0, GPU=0000:16:00.0\n"));
  CHECK(contains(text, "\tNUMA Node: 1\n\tNIC ATS: no\n\tRDMA device: mlx5_0\n"));
}

TEST_CASE("topo lists a NUMA node's boards by serial, the unknown one first") {
  const std::string text = rdma_topo::topo_text(described_machine(one_numa_node)).out;
  CHECK(contains(before(text, "Board=B"), "\tRDMA NIC Board=UNKNOWN\n\t\tRDMA NIC Parent=0000:00:01.0\n"));
  CHECK(contains(after(text, "Board=B"), "\tGPU PCI device: 0008:01:00.0\n"));
}

TEST_CASE("check passes a healthy machine of each shape") {
  for (const std::string_view shape : {one_dma_pair, one_inline_pair, one_numa_node, one_broadcom_pair}) {
    const CommandOutput output = rdma_topo::check(described_machine(shape));
    CHECK_MESSAGE(output.exit_code == 0, output.out);
    CHECK(contains(output.out, "OK\tACS of port "));
  }
}

TEST_CASE("check fails just what is wrong") {
  struct Case {
    std::string_view machine;
    std::string_view change;
    std::string_view line;
  };
  const Case cases[] = {
      {one_dma_pair, "set 0000:00:00.0 acs=0x1c", "ACS of port 0000:00:00.0 is 0011100, and must be xx111x1"},
      {one_dma_pair, "set gpu0 iommu-group=90",
       "IOMMU groups of DMA function 0008:03:00.0 and GPU 0008:06:00.0"},
      {one_dma_pair, "set gpu0 dead", "0008:06:00.0 does not respond"},
      {one_dma_pair, "set gpu0 removed", "gpu-missing: "},
      {one_inline_pair, "set 0000:13:00.1 iommu-group=90", "IOMMU groups of NIC 0000:13:00.1 and GPU"},
      {one_numa_node, "set mlx5_1 ats=on", "ATS of NIC 0000:02:00.0 is present"},
      {one_numa_node, "set nics iommu-group=90", "must all differ; shared: 90"},
      {one_broadcom_pair, "set ^gpu0 acs=kernel", "ACS of port 0000:02:01.0 is 0011101, which redirects"},
  };
  for (const Case& each : cases) {
    const CommandOutput output = rdma_topo::check(described_machine(each.machine, each.change));
    INFO(output.out);
    CHECK(output.exit_code == 100);
    CHECK(contains(fail_lines(output), each.line));
    CHECK(std::ranges::count(fail_lines(output), '\n') == 1);
  }
}

TEST_CASE("a check that could not be made is an error, not OK") {
  for (const std::string_view shape : {one_dma_pair, one_inline_pair, one_numa_node, one_broadcom_pair}) {
    const Machine machine = machine_with_short_config(shape);
    const CommandOutput output = rdma_topo::check(machine);
    CHECK(output.exit_code == 100);
    CHECK(contains(output.out, "E: not checked: "));
    CHECK_FALSE(contains(output.out, "OK\tA"));
    CHECK(rdma_topo::setpci_lines(machine).exit_code == 100);
  }
}

TEST_CASE("a GPU behind a ConnectX switch needs its partner") {
  const Machine machine = described_machine(one_dma_pair, "set cx8-dma removed");
  CHECK(contains(rdma_topo::check(machine).out, "E: topology-unexpected: GPU 0008:06:00.0"));
  CHECK(rdma_topo::grub_lines(machine).out.starts_with("E: "));
}

TEST_CASE("setpci-acs changes only wrong ports, and keeps the bits that do not matter") {
  CHECK(rdma_topo::setpci_lines(described_machine(one_dma_pair)).out.empty());
  CHECK(rdma_topo::setpci_lines(described_machine(one_dma_pair, "set 0008:02:00.0 acs=0x5d")).out ==
        "setpci -r -s 0008:02:00.0 ECAP_ACS+0x6.w=0059\n");
  CHECK(rdma_topo::setpci_lines(described_machine(one_broadcom_pair, "set ^gpu0 acs=1")).out.empty());
  CHECK(rdma_topo::setpci_lines(described_machine(one_broadcom_pair, "set ^gpu0 acs=kernel")).out ==
        "setpci -r -s 0000:02:01.0 ECAP_ACS+0x6.w=0000\n");
}

TEST_CASE("write-grub-acs names the ports where the kernel's default is wrong") {
  const auto setting = [](const Machine& machine) {
    return std::string(after(rdma_topo::grub_lines(machine).out, "pci=config_acs="));
  };
  CHECK(setting(described_machine(one_dma_pair)) ==
        "\\\"xx111x0@0008:00:00.0;xx110x1@0008:02:00.0;xx101x1@0008:02:01.0\\\"\"\n");
  CHECK(setting(described_machine(one_inline_pair, "", true)) == "\\\"1x111x1@0000:12:00.0\\\"\"\n");
  CHECK(setting(described_machine(one_numa_node)) == "\\\"\\\"\"\n");
}

TEST_CASE("a dump made from lspci's hex gives the same check as lspci") {
  const Machine from_lspci =
      described_machine(one_dma_pair, "set ports acs=kernel", {}, generator::Form::lspci_hex);
  const CommandOutput dump = rdma_topo::dump(from_lspci);
  CHECK(dump.exit_code == 0);
  CHECK(rdma_topo::check(build_machine(facts_of(dump.out))).out == rdma_topo::check(from_lspci).out);
}

}  // namespace topotriage
