#include "tests/support/diagnose.h"

namespace topotriage {
namespace {

struct IbstatPort {
  std::string_view state = "Active";
  int rate = 400;
  std::string_view firmware = "28.39.1002";
  int card = 0;  // ports with one number share a card; 0 is a card of its own
};

std::string ibstat_of(const std::vector<IbstatPort>& ports) {
  std::string text;
  for (size_t i = 0; i < ports.size(); ++i) {
    const IbstatPort& port = ports[i];
    text += fmt::format(
        "CA 'mlx5_{}'\n\tCA type: MT4129\n\tFirmware version: {}\n\tSystem image GUID: 0xa{:015x}\n\tPort "
        "1:\n"
        "\t\tState: {}\n\t\tPhysical state: {}\n\t\tRate: {}\n\t\tBase lid: 7\n\t\tLink layer: InfiniBand\n",
        i, port.firmware, port.card > 0 ? port.card : 100 + static_cast<int>(i), port.state,
        port.state == "Down" ? "Polling" : "LinkUp", port.rate);
  }
  return text;
}

// mlx5_0 to mlx5_2 each serve a GPU, and mlx5_3 serves none.
constexpr std::string_view three_rails = R"(GPU0 GPU1 GPU2 mlx5_0 mlx5_1 mlx5_2 mlx5_3 CPU Affinity
GPU0 X NODE NODE PIX NODE NODE NODE 0-7
GPU1 NODE X NODE NODE PIX NODE NODE 0-7
GPU2 NODE NODE X NODE NODE PIX NODE 0-7
)";

Diagnosis diagnose_rails(const std::vector<IbstatPort>& ports) {
  return diagnose_files({{"topo", std::string(three_rails)}, {"ports", ibstat_of(ports)}});
}

Files sysfs_adapter(const std::string& folder, std::string_view link_downed) {
  return {{folder + "/fw_ver", "28.39.1002\n"},
          {folder + "/board_id", "MT_0000000838\n"},
          {folder + "/ports/1/state", "4: ACTIVE\n"},
          {folder + "/ports/1/rate", "400 Gb/sec (4X NDR)\n"},
          {folder + "/ports/1/counters/link_downed", std::string(link_downed)}};
}

TEST_CASE("sysfs and each listing give the same port") {
  const std::vector<Files> inputs = {
      sysfs_adapter("sys/class/infiniband/mlx5_0", "0"),
      sysfs_adapter("sys/devices/pci0000:17/0000:18:00.0/infiniband/mlx5_0", "0"),
      {{"a", ibstat_of({{}})}},
      {{"a",
        "Infiniband device 'mlx5_0' port 1 status:\n\tstate:\t\t 4: ACTIVE\n\trate:\t\t 400 Gb/sec (4X "
        "NDR)\n"}},
      {{"a",
        "hca_id:\tmlx5_0\n\ttransport:\tInfiniBand (0)\n\t\tport:\t1\n\t\t\tstate:\tPORT_ACTIVE (4)\n"
        "\t\t\tactive_width:\t4X (2)\n\t\t\tactive_speed:\t100.0 Gbps (128)\n"}},
      {{"a", "$ mlxlink -d mlx5_0\nOperational Info\n----\nState  : Active\nSpeed  : IB-NDR\nWidth  : 4x\n"}},
      {{"a", "link mlx5_0/1 state ACTIVE physical_state LINK_UP netdev ens1\n"},
       {"b", "Settings for ens1:\n\tSpeed: 400000Mb/s\n\tLink detected: yes\n"}},
  };
  for (const Files& files : inputs) {
    const std::vector<RdmaPort> ports = diagnose_files(files).machine.rdma_ports;
    REQUIRE(ports.size() == 1);
    CHECK(ports[0].adapter == "mlx5_0");
    CHECK(ports[0].is_active.value().value);
    CHECK(ports[0].rate.value().value == 400);
  }
  CHECK(diagnose_files(inputs[1]).machine.rdma_ports[0].address == pci_address("0000:18:00.0"));
}

TEST_CASE("a GPU's port that is down is an error, and a spare one is not") {
  CHECK(finding_of(diagnose_rails({{}, {"Down"}, {}, {"Down"}}), "nic-port-down").severity ==
        Severity::error);
  CHECK(tally_of(diagnose_rails({{}, {"Down"}, {}, {"Down"}}), "nic-port-down").failed == 1);
  CHECK(alarms(diagnose_rails({{}, {}, {}, {"Down"}})) == Codes{});
  CHECK(alarms(diagnose_rails({{}, {"Down"}, {"Down"}, {}})) == Codes{});
}

TEST_CASE("with no topology, the few that are down among many are reported") {
  CHECK(alarms(diagnose_text(ibstat_of({{}, {}, {}, {"Down", 10}}))) == Codes{"nic-port-down"});
  CHECK(alarms(diagnose_text(ibstat_of({{}, {}, {"Down"}, {"Down"}}))) == Codes{});
  CHECK(alarms(diagnose_text(ibstat_of({{}, {"Down"}}))) == Codes{});
}

TEST_CASE("several rails that are down share a finding, and a card's second port is a spare") {
  const Diagnosis two_down = diagnose_text(ibstat_of({{}, {"Down"}, {}, {}, {"Down"}, {}}));
  CHECK(alarms(two_down) == Codes{"nic-port-down"});
  CHECK(two_down.findings[0].message.starts_with("mlx5_1 port 1 and mlx5_4 port 1 are down"));
  CHECK(
      alarms(diagnose_text(ibstat_of(
          {{.card = 1}, {.state = "Down", .card = 1}, {.card = 2}, {.state = "Down", .card = 2}, {}, {}}))) ==
      Codes{});
}

TEST_CASE("a rail is named with its GPU") {
  CHECK(diagnose_rails({{}, {"Down"}, {}, {}}).findings.at(0).message.ends_with("It serves GPU 1."));
}

TEST_CASE("no port at all is up: a fault in a paste, and normal in a capture") {
  const std::string listing = ibstat_of({{"Down", 10}, {"Down", 10}});
  CHECK(alarms(diagnose_text(listing)) == Codes{"nic-port-down"});
  CHECK(alarms(diagnose_files({{"sos_commands/infiniband/ibstat", listing}})) == Codes{});
}

TEST_CASE("a link with no subnet manager is meant to be up") {
  const Diagnosis alone = diagnose_text(ibstat_of({{"Initializing"}}));
  CHECK(alarms(alone) == Codes{"nic-no-subnet-manager"});
  CHECK(alone.verdict == Verdict::fault);
  CHECK(diagnose_text(ibstat_of({{"Initializing"}, {}})).verdict == Verdict::warning);
}

TEST_CASE("a port that is down over a good link is not sent to the cable") {
  const Diagnosis diagnosis = diagnose_text(
      "link mlx5_0/1 subnet_prefix fe80::0 lid 65535 sm_lid 1 lmc 0 state DOWN physical_state LINK_UP\n");
  CHECK(finding_of(diagnosis, "nic-port-down").action == Action::reconfigure);
}

TEST_CASE("the carrier of an IP interface says nothing of its port") {
  CHECK(alarms(diagnose_text("mlx5_0 port 1 ==> ib0 (Down)\n")) == Codes{});
  CHECK(alarms(diagnose_text("Settings for ib0:\n\tLink detected: no\n")) == Codes{});
  CHECK(alarms(diagnose_text(
            "0000:18:00.0 mlx5_0 (MT4129 - MCX7) NIC fw 28.39.1002 port 1 (DOWN  ) ==> ib0 (Down)\n")) ==
        Codes{"nic-port-down"});
}

TEST_CASE("ibstat is read after grep, with a remark in it, and with its lines joined") {
  const Codes down = {"nic-port-down"};
  CHECK(alarms(diagnose_text("State: Active\nState: Down\nState: Active\nState: Active\n")) == down);
  CHECK(alarms(diagnose_text("state: 1: DOWN\nphys state: 2: Polling\n")) == down);
  CHECK(alarms(diagnose_text("CA 'mlx5_0'\n(the new card)\n\tPort 1:\n\t\tState: Down\n")) == down);
  CHECK(alarms(diagnose_text(
            "CA 'mlx5_0' CA type: MT4123 Port 1: State: Down Physical state: Polling Rate: 10\n")) == down);
  CHECK(diagnose_text("State: Down\n").machine.rdma_ports.empty());
}

TEST_CASE("SDR is too slow even for a lone port") {
  CHECK(alarms(diagnose_text(ibstat_of({{"Active", 10}}))) == Codes{"nic-port-rate-low"});
  CHECK(alarms(diagnose_text(ibstat_of({{"Active", 100}}))) == Codes{});
}

TEST_CASE("planes, NVSwitch managers and dual-port storage cards are no slow rails") {
  std::vector<IbstatPort> ports(8);
  CHECK(alarms(diagnose_text(ibstat_of(ports) + "CA 'smi0'\n\tCA type: MT4129\n\tPort 1:\n\t\tState: Active\n"
                                                "\t\tRate: 100\n\t\tLink layer: InfiniBand\n")) == Codes{});
  ports.insert(ports.end(), 4, {.state = "Initializing", .rate = 100, .card = 1});
  ports.insert(ports.end(), 2, {.rate = 200, .card = 2});
  CHECK(alarms(diagnose_text(ibstat_of(ports))) == Codes{});
  ports[0].rate = 200;
  CHECK(alarms(diagnose_text(ibstat_of(ports))) == Codes{"nic-port-rate-low"});
}

TEST_CASE("a slow rail is reported, and a slower storage port is not") {
  CHECK(alarms(diagnose_rails({{}, {"Active", 200}, {}, {}})) == Codes{"nic-port-rate-low"});
  CHECK(alarms(diagnose_rails({{}, {}, {}, {"Active", 200}})) == Codes{});
}

TEST_CASE("a link that keeps dropping is reported") {
  CHECK(alarms(diagnose_files(sysfs_adapter("sys/class/infiniband/mlx5_0", "40"))) ==
        Codes{"nic-link-errors"});
  CHECK(alarms(diagnose_files(sysfs_adapter("sys/class/infiniband/mlx5_0", "1"))) == Codes{});
}

TEST_CASE("firmware is compared only within one kind of board") {
  Files files = sysfs_adapter("sys/class/infiniband/mlx5_0", "0");
  files.merge(sysfs_adapter("sys/class/infiniband/mlx5_1", "0"));
  CHECK(tally_of(diagnose_files(files), "nic-firmware-mixed").passed == 2);

  files["sys/class/infiniband/mlx5_1/fw_ver"] = "28.36.1010";
  CHECK(alarms(diagnose_files(files)) == Codes{"nic-firmware-mixed"});

  files["sys/class/infiniband/mlx5_1/board_id"] = "MT_0000000834";
  CHECK(alarms(diagnose_files(files)) == Codes{});
}

}  // namespace
}  // namespace topotriage
