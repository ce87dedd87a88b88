#include "tests/support/diagnose.h"

namespace topotriage {
namespace {

struct IbstatPort {
  std::string_view state = "Active";
  int rate = 400;
  std::string_view firmware = "28.39.1002";
};

std::string ibstat_of(const std::vector<IbstatPort>& ports) {
  std::string text;
  for (size_t i = 0; i < ports.size(); ++i) {
    text += fmt::format(
        "CA 'mlx5_{}'\n\tCA type: MT4129\n\tNumber of ports: 1\n\tFirmware version: {}\n\tPort "
        "1:\n\t\tState: {}\n"
        "\t\tPhysical state: {}\n\t\tRate: {}\n\t\tBase lid: 7\n\t\tLink layer: InfiniBand\n",
        i, ports[i].firmware, ports[i].state, ports[i].state == "Down" ? "Polling" : "LinkUp", ports[i].rate);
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

TEST_CASE("sysfs, ibstat and ibstatus give the same port") {
  const std::vector<Files> inputs = {
      sysfs_adapter("sys/class/infiniband/mlx5_0", "0"),
      sysfs_adapter("sys/devices/pci0000:17/0000:18:00.0/infiniband/mlx5_0", "0"),
      {{"a", ibstat_of({{}})}},
      {{"a",
        "Infiniband device 'mlx5_0' port 1 status:\n\tstate:\t\t 4: ACTIVE\n\trate:\t\t 400 Gb/sec (4X "
        "NDR)\n"}},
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

TEST_CASE("with no topology, only a lone exception is reported") {
  CHECK(alarms(diagnose_text(ibstat_of({{}, {}, {}, {"Down", 10}}))) == Codes{"nic-port-down"});
  CHECK(alarms(diagnose_text(ibstat_of({{}, {}, {"Down"}, {"Down"}}))) == Codes{});
  CHECK(alarms(diagnose_text(ibstat_of({{}, {"Down"}}))) == Codes{});
}

TEST_CASE("a link with no subnet manager is meant to be up") {
  CHECK(alarms(diagnose_text(ibstat_of({{"Initializing"}}))) == Codes{"nic-port-down"});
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
