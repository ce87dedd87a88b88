#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/fabric_inputs.h"

namespace topotriage {
namespace {

namespace in = fabric_inputs;

// Two nodes, and how the first sees the second.
std::string imex_ctl_output(std::string_view second_node, std::string_view cell, std::string_view state) {
  return fmt::format(
      "Node #0 - 192.0.2.1 - READY\nNode #1 - {}\n Nodes From\\To 0 1\n 0 C {}\nDomain State: {}\n",
      second_node, cell, state);
}

Diagnosis diagnose_imex_tray(Files files) {
  files.emplace("query.txt", in::gpu_query({{}, {}}));
  files.emplace("etc/nvidia-imex/nodes_config.cfg", "# rack 1\n192.0.2.1\ntray-2.example\n");
  return diagnose_files(files);
}

}  // namespace

TEST_CASE("IMEX's cells decide, whatever the domain's state says") {
  const std::string_view peer = "192.0.2.2 - READY";
  CHECK(diagnose_text(imex_ctl_output(peer, "C", "UP")).verdict == Verdict::clean);
  for (const std::string_view cell : {"D", "R", "N", "A", "!V!", "!A!"}) {
    const Diagnosis diagnosis = diagnose_text(imex_ctl_output(peer, cell, "UP"));
    CHECK(contains(finding_of(diagnosis, "imex-peer-down").message, "192.0.2.2"));
  }
  CHECK(alarms(diagnose_text(imex_ctl_output(peer, "!M!", "UP"))) == Codes{"imex-config-invalid"});
  CHECK(alarms(diagnose_text("Domain State: DEGRADED\n")) == Codes{"imex-peer-down"});
}

TEST_CASE("an unused Kubernetes slot is not a peer that is down") {
  CHECK(alarms(diagnose_text(imex_ctl_output("compute-domain-daemon-0001 - UNAVAILABLE", "N", "DEGRADED")))
            .empty());
  CHECK(alarms(diagnose_text(imex_ctl_output("compute-domain-daemon-0001 - UNAVAILABLE", "D", "DEGRADED"))) ==
        Codes{"imex-peer-down"});
  CHECK(alarms(diagnose_text(imex_ctl_output("192.0.2.2 - UNAVAILABLE", "N", "DEGRADED"))) ==
        Codes{"imex-peer-down"});
}

TEST_CASE("IMEX may be idle, but not failed while it has peers") {
  const std::string failed = in::unit_status("failed (Result: exit-code)", "nvidia-imex");
  CHECK(alarms(diagnose_imex_tray({{"status.txt", in::unit_status("inactive (dead)", "nvidia-imex")}}))
            .empty());
  CHECK(alarms(diagnose_imex_tray({{"status.txt", failed}})) == Codes{"imex-peer-down"});
  CHECK(alarms(diagnose_text(failed + "DCGM_FR_IMEX_UNHEALTHY\n")).empty());
}

TEST_CASE("a node list may hold comments and names, but no port and no node twice") {
  CHECK(tally_of(diagnose_imex_tray({}), "imex-config-invalid").passed == 1);
  for (const char* list : {"192.0.2.1:50000\n", "192.0.2.1\n192.0.2.1\n", "192.0.2.256\n"}) {
    CHECK(alarms(diagnose_imex_tray({{"etc/nvidia-imex/nodes_config.cfg", list}})) ==
          Codes{"imex-config-invalid"});
  }
}

TEST_CASE("IMEX must have the driver's version") {
  CHECK(alarms(diagnose_imex_tray({{"version.txt", "IMEX version is: 570.124.06\n"}})).empty());
  CHECK(alarms(diagnose_imex_tray({{"version.txt", "IMEX version is: 570.86.15\n"}})) ==
        Codes{"imex-config-invalid"});
}

TEST_CASE("an unlisted address is a fault until IMEX identifies itself, and none on an HGX") {
  const std::string unlisted =
      in::logged("10:00:00", "ERROR", "No matching network interface found for any IP addresses");
  CHECK(alarms(diagnose_text(unlisted)) == Codes{"imex-config-invalid"});
  CHECK(alarms(diagnose_text(unlisted + in::logged("10:01:00", "INFO", "Identified this node as ID 0")))
            .empty());
  CHECK(alarms(diagnose_files({{"imex.log", unlisted}, {"lspci.txt", in::hgx_h100_listing()}})).empty());
}

TEST_CASE("a running IMEX needs a channel") {
  const auto manifest = [](std::string_view outcome) {
    return fmt::format(
        "topotriage-bundle\t1\nimex_process\tyes\nitem\tdev/nvidia-caps-imex-channels\t{}\t-\t-\t/dev\nend\n",
        outcome);
  };
  CHECK(alarms(diagnose_imex_tray({{"topotriage-manifest.txt", manifest("absent")}})) ==
        Codes{"imex-channel-missing"});
  const Diagnosis present = diagnose_imex_tray(
      {{"topotriage-manifest.txt", manifest("ok")}, {"dev/nvidia-caps-imex-channels/channel0", ""}});
  CHECK(tally_of(present, "imex-channel-missing").passed == 1);
  CHECK(alarms(diagnose_text("NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system. "
                             "Check the IMEX channel configuration\n")) == Codes{"imex-channel-missing"});
}

TEST_CASE("IMEX's errors are shown, known or not") {
  const auto alarms_of = [](std::string_view level, std::string_view message) {
    return alarms(diagnose_files({{"nvidia-imex.log", in::logged("10:00:00", level, message)}}));
  };
  CHECK(alarms_of("ERROR", "Failed to get export ref for UUID: 5f") == Codes{"imex-import-failed"});
  CHECK(alarms_of("ERROR", "widget is bent") == Codes{"imex-log-error"});
  CHECK(alarms_of("ERROR", "failed to open IMEX log file").empty());
}

}  // namespace topotriage
