#include "tests/support/diagnose.h"

namespace topotriage {

TEST_CASE("systemctl status gives a unit's state, result and time") {
  const Facts facts = facts_of(
      "× nvidia-fabricmanager.service - NVIDIA fabric manager service\n"
      "     Loaded: loaded (/lib/systemd/system/nvidia-fabricmanager.service; disabled; vendor\n"
      "preset: enabled)\n"
      "     Active: failed (Result: signal) since Wed 2025-01-01 00:01:00 UTC; 5 days ago\n"
      "\n"
      "● sshd.service - OpenSSH\n"
      "     Active: active (running)\n");
  REQUIRE(facts.services.units.size() == 1);
  const UnitStatus& unit = facts.services.units[0];
  CHECK(unit.load_state == "loaded");
  CHECK(unit.active_state == "failed");
  CHECK(unit.detail == "signal");
  CHECK(unit.is_disabled);
  CHECK(iso_time(unit.since) == "2025-01-01T00:01:00Z");
  CHECK(unit.evidence.line == 4);
}

TEST_CASE("systemctl's other answers are read too") {
  const auto unit_in = [](std::string_view text) { return facts_of(text).services.units.at(0); };
  CHECK(unit_in("Unit nvidia-fabricmanager.service could not be found.\n").load_state == "not-found");
  CHECK(
      unit_in("Failed to start nvidia-fabricmanager.service: Unit nvidia-fabricmanager.service is masked.\n")
          .load_state == "masked");
  CHECK(unit_in("$ systemctl is-active nvidia-fabricmanager\ninactive\n").active_state == "inactive");
  const UnitStatus row = unit_in("● nvidia-imex.service   loaded failed failed NVIDIA IMEX service\n");
  CHECK(row.service == Service::imex);
  CHECK(row.active_state == "failed");
}

TEST_CASE("a service's version comes from --version or a package list") {
  const auto versions_in = [](std::string_view text) {
    Codes found;
    for (const ServiceVersion& version : facts_of(text).services.versions) {
      found.push_back(version.version.value);
    }
    return found;
  };
  CHECK(versions_in("Fabric Manager version is : 550.120\n") == Codes{"550.120"});
  CHECK(versions_in("IMEX version is: 580.82.07\n") == Codes{"580.82.07"});
  CHECK(versions_in("ii  nvidia-fabricmanager-570  570.86.15-1  amd64  Fabric Manager\n") ==
        Codes{"570.86.15"});
  CHECK(versions_in("nvidia-fabric-manager-550.90.07-1.x86_64\n") == Codes{"550.90.07"});
  CHECK(versions_in("rc  nvidia-fabricmanager-535  535.54.03-1  amd64\nFabric Manager version is : 580.xx\n")
            .empty());
}

TEST_CASE("a service's config gives only its known settings") {
  const Facts facts = facts_of("#FABRIC_MODE=2\nFABRIC_MODE=1\nSERVER_KEY=/etc/key\nIMEX_CMD_PORT = 50005\n");
  REQUIRE(facts.services.settings.size() == 2);
  CHECK(facts.services.settings[0].value.value == "1");
  CHECK(facts.services.settings[1].service == Service::imex);
}

TEST_CASE("only listening sockets are kept") {
  const Facts facts =
      facts_of_files({{"proc/net/tcp",
                       "  sl  local_address rem_address   st\n"
                       "   0: 0100007F:1A0A 00000000:0000 0A 00000000:00000000\n"
                       "   1: 0100007F:0050 0100007F:9000 01 00000000:00000000\n"},
                      {"proc/net/unix",
                       "0000000000000000: 00000002 00000000 00010000 0001 01 41 /run/fm.sock\n"
                       "0000000000000000: 00000003 00000000 00000000 0001 03 42 /run/other.sock\n"}});
  REQUIRE(facts.services.socket_tables.size() == 2);
  for (const SocketTable& table : facts.services.socket_tables) {
    REQUIRE(table.listeners.size() == 1);
    CHECK(table.listeners.begin()->first == (table.is_unix ? "/run/fm.sock" : "6666"));
  }
}

TEST_CASE("IMEX's node list is found by its name, its heading or its content") {
  const Codes nodes = {"192.0.2.2", "fd00::1"};
  CHECK(diagnose_files({{"etc/nvidia-imex/nodes_config.cfg", "## rack\n192.0.2.2\r\n\nfd00::1"}})
            .machine.services.imex.nodes == nodes);
  CHECK(diagnose_text("$ cat /etc/nvidia-imex/nodes_config.cfg\n192.0.2.2\nfd00::1\nAny idea?\n")
            .machine.services.imex.nodes == nodes);
  CHECK(diagnose_text("192.0.2.2\nfd00::1\n").machine.services.imex.nodes == nodes);
  CHECK(facts_of("192.0.2.2\nis the node that fails\n").services.imex_node_files.empty());
}

TEST_CASE("nvidia-imex-ctl gives nodes and cells, and its legend gives nothing") {
  const Facts facts = facts_of(
      "D - Disconnected - Connection was lost\n"
      "Node #0   * 192.0.2.1 *  - READY        - Version: 580.82\n"
      "Node #1   - tray-2       - UNAVAILABLE  - Version:\n\n"
      " Nodes From\\To  0   1 ... 17\n"
      "       0        C  !V! ... N\n"
      "Domain State: UP\n");
  REQUIRE(facts.services.imex_domains.size() == 1);
  const ImexDomain& domain = facts.services.imex_domains[0];
  CHECK(domain.nodes.at(0).address == "192.0.2.1");
  CHECK(domain.nodes.at(1).state == "UNAVAILABLE");
  REQUIRE(domain.connections.size() == 3);
  CHECK(domain.connections[1].state.value == "!V!");
  CHECK(domain.connections[2].to == 17);
}

}  // namespace topotriage
