#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/fabric_inputs.h"

namespace topotriage {
namespace {

namespace in = fabric_inputs;

Diagnosis diagnose_on_hgx(Files files) {
  files.emplace("lspci.txt", in::hgx_h100_listing());
  return diagnose_files(files);
}

std::string manifest_with(std::string_view values) {
  return fmt::format("topotriage-bundle\t1\n{}end\n", values);
}

}  // namespace

TEST_CASE("a good start of Fabric Manager is clean") {
  const Diagnosis diagnosis = diagnose_text(in::good_start("10:00:00"));
  CHECK(diagnosis.verdict == Verdict::clean);
  CHECK(diagnosis.findings.empty());
  for (const char* code : {"fm-start-failed", "fm-version-mismatch", "fm-config-invalid",
                           "fm-prerequisite-missing", "fm-found-no-nvswitch", "fm-not-installed"}) {
    CHECK(tally_of(diagnosis, code).passed == 1);
  }
  // The journal may have been cut before the service ended.
  CHECK(tally_of(diagnosis, "fm-not-running").skipped == 1);
}

TEST_CASE("each reason for a failed start gives one finding, which a later good start makes history") {
  const std::vector<std::pair<std::string_view, std::string>> reasons = {
      {in::mismatch, "fm-version-mismatch"},
      {in::nothing_to_do, "fm-found-no-nvswitch"},
      {"fabric manager config file item: LOG_LEVEL has an invalid value", "fm-config-invalid"},
      {"failed to open fabric topology file", "fm-config-invalid"},
      {"not all local fabric manager instances finished their configuration", "fm-start-failed"},
      {"Unknown option: /etc/fabricmanager.cfg", "fm-start-failed"},
      {"Kernel module \"ib_umad\" has not been loaded", "fm-prerequisite-missing"},
      {"\"ibstat\" command not found!", "fm-prerequisite-missing"},
      {"/opt/nvidia/nvlsm/sbin/nvlsm does not exist", "fm-prerequisite-missing"},
      {"detected number of NVSwitches don't match with any supported system topology", "nvswitch-missing"},
      {"failed to warm the kettle", "fm-start-failed"},
      {"Connected to 1 node.", "fm-start-failed"},
  };
  for (const auto& [reason, code] : reasons) {
    const std::string failure = in::failed_start("10:00:00", reason);
    INFO(failure);
    CHECK(alarms(diagnose_text(failure)) == Codes{code});
    CHECK(alarms(diagnose_text(in::good_start("09:00:00") + failure)) == Codes{code});
    CHECK(alarms(diagnose_text(failure + in::good_start("11:00:00"))).empty());
  }
}

TEST_CASE("the clock orders two logs, and the fuller one does not hide a newer failure") {
  const std::string old_errors =
      in::logged("08:00:00", "ERROR", in::mismatch) + in::logged("08:10:00", "ERROR", in::mismatch);
  CHECK(
      alarms(diagnose_files({{"fm.log", old_errors}, {"journal.txt", in::good_start("09:00:00")}})).empty());
  CHECK(alarms(diagnose_files(
            {{"fm.log", old_errors},
             {"journal.txt", in::good_start("09:00:00") + in::failed_start("10:00:00", in::mismatch)}})) ==
        Codes{"fm-version-mismatch"});
}

TEST_CASE("a prerequisite that a later attempt got past is history") {
  const Diagnosis diagnosis =
      diagnose_text(in::failed_start("10:00:00", "\"ibstat\" command not found!") +
                    in::failed_start("10:05:00", "/opt/nvidia/nvlsm/sbin/nvlsm does not exist"));
  REQUIRE(diagnosis.findings.size() == 1);
  CHECK(contains(diagnosis.findings[0].message, "NVLSM"));
  CHECK_FALSE(contains(diagnosis.findings[0].message, "ibstat"));
}

TEST_CASE("a unit that stays resident does not excuse its failed start") {
  const std::string failure =
      in::logged("10:00:30", "ERROR", "failed to configure all the available GPUs or NVSwitches");
  const auto active_since = [](std::string_view time) {
    return in::unit_status(fmt::format("active (running) since Mon 2025-03-03 {} UTC; 1h ago", time));
  };
  CHECK(alarms(diagnose_text(active_since("10:00:31") + failure)) == Codes{"fm-start-failed"});
  CHECK(alarms(diagnose_text(active_since("12:00:00") + failure)).empty());
}

TEST_CASE("a version mismatch names both versions and the package to install") {
  const Diagnosis diagnosis = diagnose_text(in::failed_start("10:00:00", in::mismatch));
  const Finding& finding = finding_of(diagnosis, "fm-version-mismatch");
  CHECK(finding.message == "Fabric Manager 570.86.15 refuses to start with driver 570.124.06.");
  CHECK(contains(finding.commands.at(0), "nvidia-fabricmanager-570=570.124.06-"));

  const Diagnosis upgraded = diagnose_text(in::failed_start("10:00:00", in::mismatch) +
                                           "Failed to initialize NVML: Driver/library version mismatch\n");
  CHECK(finding_of(upgraded, "fm-version-mismatch").commands == Codes{"sudo reboot"});
}

TEST_CASE("the installed version is compared with the driver even without a log") {
  const std::string query = in::gpu_query(std::vector<in::QueriedGpu>(8, {.name = "NVIDIA H200"}));
  CHECK(alarms(diagnose_text(query + "Fabric Manager version is : 570.86.15\n")) ==
        Codes{"fm-version-mismatch"});
  CHECK(alarms(diagnose_text(query + "Fabric Manager version is : 570.124.06\n")).empty());
}

TEST_CASE("nothing to do is an error, a warning or harmless, by the hardware") {
  const std::string log = in::failed_start("10:00:00", in::nothing_to_do);
  CHECK(diagnose_on_hgx({{"journal.txt", log}}).verdict == Verdict::fault);
  CHECK(diagnose_text(log).verdict == Verdict::warning);

  const Diagnosis cards =
      diagnose_files({{"journal.txt", log}, {"lspci.txt", in::pci_listing("2235", 2, 0)}});
  CHECK(alarms(cards).empty());
  CHECK(has_finding(cards, "fm-not-needed"));
}

TEST_CASE("a killed Fabric Manager is a fault though the GPUs say Completed") {
  const std::string completed = "    Fabric\n        State : Completed\n        Status : Success\n";
  const std::string kill = in::journal(
      "11:00:00", "systemd", "nvidia-fabricmanager.service: Main process exited, code=killed, status=9/KILL");
  for (const std::string& text :
       {in::unit_status("failed (Result: signal)"), in::good_start("10:00:00") + kill}) {
    const Diagnosis diagnosis = diagnose_text(completed + text);
    CHECK(alarms(diagnosis) == Codes{"fm-not-running"});
    CHECK(diagnosis.verdict == Verdict::fault);
  }
}

TEST_CASE("an inactive unit is judged by the hardware, and an old good start does not revive it") {
  const std::string status = in::unit_status("inactive (dead)");
  CHECK(diagnose_text(status).verdict == Verdict::warning);
  CHECK(diagnose_on_hgx({{"status.txt", status + in::good_start("10:00:00")}}).verdict == Verdict::fault);
  CHECK(
      alarms(diagnose_files({{"status.txt", status}, {"lspci.txt", in::pci_listing("2235", 2, 0)}})).empty());
}

TEST_CASE("systemd's own reasons each get their fix") {
  const auto first_command = [](std::string_view line, std::string_view code) {
    return fmt::format("{}", fmt::join(finding_of(diagnose_text(line), code).commands, "; "));
  };
  CHECK(
      contains(first_command("Unit nvidia-fabricmanager.service is masked.\n", "fm-not-running"), "unmask"));
  CHECK(contains(
      first_command("nvidia-fabricmanager.service: Start request repeated too quickly.\n", "fm-start-failed"),
      "reset-failed"));
  CHECK(contains(
      finding_of(diagnose_text("nvidia-fabricmanager.service: start operation timed out. Terminating.\n"),
                 "fm-start-failed")
          .fix,
      "TimeoutStartSec"));
}

TEST_CASE("with no unit, a process or a port shows that Fabric Manager runs in a container") {
  const std::string no_unit = "Unit nvidia-fabricmanager.service could not be found.\n";
  const auto alarms_with = [&](const std::string& path, const std::string& content) {
    return alarms(diagnose_on_hgx({{"status.txt", no_unit}, {path, content}}));
  };
  CHECK(alarms_with("topotriage-manifest.txt", manifest_with("fm_installed\tno\nfm_process\tno\n")) ==
        Codes{"fm-not-installed"});
  CHECK(
      alarms_with("topotriage-manifest.txt", manifest_with("fm_installed\tyes\nfm_process\tyes\n")).empty());
  CHECK(alarms_with("proc/net/tcp", "0: 0100007F:1A0A 00000000:0000 0A\n").empty());
  CHECK(alarms_with("proc/net/tcp", "0: 0100007F:0016 00000000:0000 0A\n") == Codes{"fm-not-installed"});
}

TEST_CASE("an active unit must listen where its config says") {
  Files files = {{"status.txt", in::unit_status("active (running)")},
                 {"fabricmanager.cfg", "FM_CMD_PORT_NUMBER=6666\n"},
                 {"proc/net/tcp", "0: 0100007F:0016 00000000:0000 0A\n"},
                 {"proc/net/unix", "0: 00000002 00000000 00010000 0001 01 41 /run/fm.sock\n"}};
  CHECK(alarms(diagnose_on_hgx(files)) == Codes{"fm-not-running"});
  files["fabricmanager.cfg"] += "FM_CMD_UNIX_SOCKET_PATH=/run/fm.sock\n";
  CHECK(alarms(diagnose_on_hgx(files)).empty());
}

TEST_CASE("a setting out of range is reported without a log") {
  CHECK(alarms(diagnose_text("FABRIC_MODE=3\n")) == Codes{"fm-config-invalid"});
  CHECK(alarms(diagnose_text("FABRIC_MODE=2\n")).empty());
}

TEST_CASE("on HGX B200, Fabric Manager needs NVLSM running beside it") {
  const auto alarms_with = [](std::string_view values) {
    return alarms(diagnose_files(
        {{"lspci.txt", in::pci_listing("2901", 8, 0)}, {"topotriage-manifest.txt", manifest_with(values)}}));
  };
  CHECK(alarms_with("fm_process\tyes\nnvlsm_process\tyes\n").empty());
  CHECK(alarms_with("fm_process\tyes\nnvlsm_process\tno\n") == Codes{"fm-prerequisite-missing"});
  CHECK(alarms_with("fm_installed\tyes\nfm_process\tno\nnvlsm_installed\tno\n").at(0) ==
        "fm-prerequisite-missing");
}

TEST_CASE("libibumad's complaint is Fabric Manager's only where it may use that library") {
  const std::string complaint = "ibwarn: [9] umad_init: can't read ABI version\n";
  CHECK(alarms(diagnose_text(complaint)) == Codes{"fm-prerequisite-missing"});
  CHECK(alarms(diagnose_on_hgx({{"ibstat.txt", complaint}})).empty());
}

TEST_CASE("an unknown error of a running Fabric Manager is shown") {
  const Diagnosis diagnosis =
      diagnose_text(in::good_start("10:00:00") + in::logged("11:00:00", "ERROR", "widget is bent"));
  CHECK(alarms(diagnosis) == Codes{"fm-log-error"});
  CHECK(contains(diagnosis.findings.at(0).evidence.at(0).text, "widget is bent"));
}

TEST_CASE("an unknown error beside a known one is folded under it") {
  const Diagnosis diagnosis = diagnose_text(in::logged("10:00:00", "ERROR", "widget is bent") +
                                            in::logged("10:00:01", "ERROR", in::mismatch));
  CHECK(alarms(diagnosis) == Codes{"fm-version-mismatch", "fm-log-error"});
  CHECK(finding_of(diagnosis, "fm-log-error").caused_by == 0);
}

TEST_CASE("the faulty fixtures blame the service") {
  CHECK(alarms(diagnose_fixture("hgx-a100-fm-mismatch")).at(0) == "fm-version-mismatch");
  CHECK(alarms(diagnose_fixture("hgx-b200-no-ib-umad")).at(0) == "fm-prerequisite-missing");
}

}  // namespace topotriage
