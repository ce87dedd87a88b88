// mlxlink, ethtool, the fabric's counters, and mlx5's lines on a link.
#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"

namespace topotriage {
namespace {

Diagnosis diagnose_mlxlink(std::string_view state, std::string_view rows) {
  return diagnose_text(fmt::format(
      "$ sudo mlxlink -d mlx5_3 -m -c\nOperational Info\n----------------\nState  : {}\nSpeed  : IB-NDR\n"
      "Width  : 4x\n\n{}\n",
      state, rows));
}

// Each pair is the second of a change, and whether the link came up.
std::string link_changes(std::string_view address, const std::vector<std::pair<int, bool>>& changes) {
  std::string log;
  for (const auto& [second, is_up] : changes) {
    log +=
        fmt::format("[{:6}.000000] mlx5_core {} ens1np0: Link {}\n", second, address, is_up ? "up" : "down");
    log += fmt::format("[{:6}.000100] mlx5_core {} mlx5_0: Port: 1 Link {}\n", second, address,
                       is_up ? "ACTIVE" : "DOWN");
  }
  return log;
}

Diagnosis diagnose_link_changes(const std::vector<std::pair<int, bool>>& changes) {
  return diagnose_text(link_changes("0000:4c:00.0", changes));
}

TEST_CASE("errors before correction are normal, and errors after it are not") {
  const std::string_view raw = "Raw Physical BER  : 4E-7\nEffective Physical BER  : 2E-10\n";
  CHECK(diagnose_mlxlink("Active", fmt::format("{}Symbol BER  : 15E-255", raw)).verdict == Verdict::clean);
  CHECK(alarms(diagnose_mlxlink("Active", fmt::format("{}Symbol BER  : 3E-11", raw))) ==
        Codes{"nic-signal-poor"});
  CHECK(alarms(diagnose_mlxlink("Active", "Raw Physical BER  : 2E-4")) == Codes{"nic-signal-poor"});
  CHECK(alarms(diagnose_text("Effective Physical BER : 1E-9\n")) == Codes{"nic-signal-poor"});
}

TEST_CASE("a module is held to its own limits, on the lanes in use") {
  CHECK(alarms(diagnose_mlxlink("Active", "Rx Power Current [dBm]  : 1,-9.5,1,1 [-6..5]")) ==
        Codes{"nic-signal-poor"});
  CHECK(alarms(diagnose_mlxlink("Active", "Rx Power Current [dBm]  : 1,1,1,1,-40,-40 [-6..5]")) == Codes{});
  CHECK(alarms(diagnose_mlxlink("Polling", "Rx Power Current [dBm]  : -40,-40 [-6..5]")) ==
        Codes{"nic-port-down"});
  CHECK(alarms(diagnose_mlxlink("Active", "Temperature [C]  : 80 [-5..80]")) == Codes{"nic-overheat"});
  CHECK(alarms(diagnose_mlxlink("Active", "Temperature [C]  : 79 [-5..80]\nTx Fault [per lane]  : 0,0")) ==
        Codes{});
}

TEST_CASE("the firmware's opcode picks the code, and comes before the port's state") {
  const auto codes_of = [](int opcode) {
    return alarms(diagnose_mlxlink("Polling", fmt::format("Status Opcode  : {}", opcode)));
  };
  CHECK(codes_of(2) == Codes{"nic-port-down"});
  CHECK(codes_of(1027) == Codes{"nic-signal-poor", "nic-port-down"});
  CHECK(codes_of(1030) == Codes{"nic-overheat", "nic-port-down"});
  CHECK(codes_of(1032) == Codes{"nic-slot-power", "nic-port-down"});
  CHECK(diagnose_mlxlink("Disable", "Status Opcode  : 1").action() == Action::reconfigure);
  CHECK(alarms(diagnose_mlxlink("Active", "Status Opcode  : 35")) == Codes{"nic-port-rate-low"});
  CHECK(alarms(diagnose_mlxlink("Active", "Status Opcode  : 1023")) == Codes{});
  CHECK(diagnose_mlxlink("Active", "Status Opcode  : 999").verdict == Verdict::inconclusive);
}

TEST_CASE("mlxlink is read with its padding lost") {
  CHECK(alarms(diagnose_text(
            "Operational Info\nState: Active\nPhysical state: LinkUp\nSpeed: IB-SDR\nWidth: 4x\n")) ==
        Codes{"nic-port-rate-low"});
}

TEST_CASE("the model keeps what a vendor asks about a module") {
  const Diagnosis diagnosis = diagnose_mlxlink(
      "Active",
      "Vendor Name  : Acme\nVendor Part Number  : AC-400\nVendor Serial Number  : S17\nFW Version  : 4.2");
  const CableModule& cable = diagnosis.machine.rdma_ports.at(0).readings.cable;
  CHECK(cable.vendor.value().value == "Acme");
  CHECK(cable.part_number.value().value == "AC-400");
  CHECK(cable.serial.value().value == "S17");
  CHECK(cable.firmware.value().value == "4.2");
}

TEST_CASE("a good reading of a port does not erase a bad one") {
  CHECK(alarms(diagnose_text(
            "$ mlxlink -d mlx5_0 -c\nSymbol BER  : 15E-255\n$ mlxlink -d mlx5_0 -c\nSymbol BER  : 1E-8\n")) ==
        Codes{"nic-signal-poor"});
}

TEST_CASE("ethtool's reason picks the code") {
  const auto codes_of = [](std::string_view link) {
    return alarms(
        diagnose_text(fmt::format("Settings for ens1:\n\tSpeed: Unknown!\n\tLink detected: {}\n", link)));
  };
  CHECK(codes_of("yes") == Codes{});
  CHECK(codes_of("no") == Codes{"nic-port-down"});
  CHECK(codes_of("no (Bad signal integrity, Unsupported rate)") == Codes{"nic-signal-poor", "nic-port-down"});
  CHECK(codes_of("no (Overheat)") == Codes{"nic-overheat", "nic-port-down"});
}

TEST_CASE("damaged data counts, and congestion does not") {
  CHECK(alarms(diagnose_text("     rx_crc_errors_phy: 5100\n")) == Codes{"nic-link-errors"});
  CHECK(alarms(diagnose_text("     rx_crc_errors_phy: 0\n     rx_discards_phy: 91000000\n")) == Codes{});
  CHECK(alarms(diagnose_text(
            "# Port counters: Lid 4 port 1\nPortXmitDiscards:....65535\nLinkDownedCounter:....1\n")) ==
        Codes{});
  CHECK(contains(finding_of(diagnose_text("SymbolErrorCounter:....65535\n"), "nic-link-errors").message,
                 "at least 65535"));
}

TEST_CASE("a switch's sum asks for its rows, and its rows are judged") {
  const std::string sum =
      "Errors for 0xa1 \"leaf-3\"\n GUID 0xa1 port ALL: [LinkDownedCounter == 31 (31.000)]\n";
  CHECK(diagnose_text(sum).verdict == Verdict::inconclusive);
  CHECK(finding_of(diagnose_text(sum), "nic-link-errors").severity == Severity::info);
  const Diagnosis with_row = diagnose_text(sum + " GUID 0xa1 port 7: [LinkDownedCounter == 30]\n");
  REQUIRE(with_row.findings.size() == 1);
  CHECK(contains(with_row.findings[0].message, "\"leaf-3\" port 7"));
}

TEST_CASE("a link flaps if it drops twice in ten minutes or five times in a day") {
  CHECK(diagnose_link_changes({{10, true}, {900, false}, {905, true}, {1200, false}, {1205, true}}).verdict ==
        Verdict::warning);
  CHECK(diagnose_link_changes({{10, true}, {900, false}, {905, true}, {1200, false}}).verdict ==
        Verdict::fault);

  std::vector<std::pair<int, bool>> hourly = {{10, true}};
  for (int hour = 1; hour <= 5; ++hour) {
    CHECK(alarms(diagnose_link_changes(hourly)) == Codes{});
    hourly.insert(hourly.end(), {{hour * 3600, false}, {(hour * 3600) + 5, true}});
  }
  CHECK(alarms(diagnose_link_changes(hourly)) == Codes{"nic-link-flapping"});
}

TEST_CASE("a link does not flap while it is opened, while the host boots, or with all others") {
  CHECK(diagnose_link_changes({{900, false}, {910, false}, {920, false}}).findings.empty());
  CHECK(
      diagnose_link_changes({{10, true}, {20, false}, {25, true}, {30, false}, {35, true}}).findings.empty());

  std::string both;
  for (const std::pair<int, bool>& change :
       {std::pair(10, true), {900, false}, {960, true}, {1200, false}, {1260, true}}) {
    both += link_changes("0000:4c:00.0", {change}) + link_changes("0000:5d:00.0", {change});
  }
  CHECK(finding_of(diagnose_text(both), "nic-link-flapping").severity == Severity::info);
}

TEST_CASE("a link that never comes back is noted") {
  CHECK(has_finding(diagnose_link_changes({{10, true}, {900, false}}), "nic-port-down"));
  CHECK(diagnose_link_changes({{10, true}, {900, false}, {905, true}}).findings.empty());
}

TEST_CASE("a health report is as grave as the firmware says") {
  const auto verdict_of = [](std::string_view severity) {
    return diagnose_text(
               fmt::format("mlx5_core 0000:4c:00.0: Health issue observed, firmware internal error, "
                           "severity{}:\nmlx5_core 0000:4c:00.0: synd 0x1: firmware internal error\n",
                           severity))
        .verdict;
  };
  CHECK(verdict_of("(3) ERROR") == Verdict::fault);
  CHECK(verdict_of("(4) WARNING") == Verdict::warning);
}

TEST_CASE("a hot module is the cause of its link's flaps and of the retries") {
  const Diagnosis diagnosis = diagnose_fixture("hot-module-before-retries");
  REQUIRE(alarms(diagnosis) == Codes{"nic-overheat", "nic-link-flapping", "rdma-retry-exceeded"});
  CHECK(diagnosis.consequences_of(0).size() == 2);
}

}  // namespace
}  // namespace topotriage
