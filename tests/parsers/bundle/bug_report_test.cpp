#include "parsers/facts/text.h"
#include "tests/support/machines.h"

namespace topotriage {
namespace {

std::string report_section(const std::string& heading, const std::string& content) {
  return fmt::format("{}\n\n{}\n\n{}\n", std::string(44, '_'), heading, content);
}

std::string bug_report_of(const std::string& sections, const std::string& host = "node17") {
  return report_section("Start of NVIDIA bug report log file.  Please include this file.",
                        "uname: Linux " + host + " 6.8.0-45-generic #45-Ubuntu SMP x86_64 GNU/Linux\n") +
         sections + report_section("End of NVIDIA bug report log file.", "");
}

const std::string stale_probe_failure =
    "[  5.0] NVRM: GPU 0000:01:00.0: RmInitAdapter failed! (0x62:0x65:1792)\n";

}  // namespace

TEST_CASE("a bug report gives the diagnosis of its parts") {
  const Files parts = fixture_files("hgx-h100-gpu-off-bus");
  const Diagnosis diagnosis = diagnose_text(bug_report_of(
      report_section("/usr/bin/lspci -nnDvvvxxxx", parts.at("lspci.txt")) +
      report_section("/sbin/dmidecode", "BIOS Information\n\tVendor: Example\n\tVersion: 2.1\n") +
      report_section("dmesg:", parts.at("kernel-this-boot.txt")) +
      report_section("*** /proc/cmdline", "*** ls: -r--r--r-- 1 root root 0 /proc/cmdline\nro iommu=pt\n") +
      report_section("*** /proc/modules", "ib_umad 40960 0 - Live 0x0000000000000000\n") +
      report_section("*** /proc/driver/nvidia/./version",
                     "NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.95.05  Tue\n") +
      report_section("/usr/bin/nvidia-smi --query", parts.at("nvidia-smi-query.txt"))));
  const Host& host = diagnosis.machine.host;
  CHECK(alarms(diagnosis) == alarms(diagnose_fixture("hgx-h100-gpu-off-bus")));
  CHECK(diagnosis.machine.errors.empty());
  CHECK(host.name == "node17");
  CHECK(host.bios_version == "2.1");
  CHECK(host.kernel_command_line->value == "ro iommu=pt");
  CHECK(host.modules->value == std::vector<std::string>{"ib_umad"});
  CHECK(host.driver_version->value == "580.95.05");
}

TEST_CASE("kernel messages that an installer's log quotes are not evidence") {
  CHECK(alarms(diagnose_text(
                   bug_report_of(report_section("*** /var/log/nvidia-installer.log", stale_probe_failure))))
            .empty());
  CHECK(alarms(diagnose_files({{"sosreport/var/log/nvidia-installer.log", stale_probe_failure}})).empty());
  CHECK(alarms(diagnose_text(bug_report_of(report_section("dmesg:", stale_probe_failure)))) ==
        Codes{"gpu-init-failed"});
}

TEST_CASE("a bug report that a hang cut short says where") {
  const std::string whole = bug_report_of(report_section("/usr/bin/nvidia-smi --query", ""));
  const Facts facts = facts_of(whole.substr(0, whole.find("--query") + 8));
  REQUIRE(has_error(facts.errors, ErrorType::input_truncated));
  CHECK(contains(facts.errors.front().message, "nvidia-smi --query"));
}

TEST_CASE("two bug reports in one input are not merged silently") {
  CHECK(
      has_error(diagnose_text(bug_report_of("") + bug_report_of("")).machine.errors, ErrorType::input_mixed));
  const Diagnosis two_hosts =
      diagnose_files({{"a.log", bug_report_of("", "node1")}, {"b.log", bug_report_of("", "node2")}});
  CHECK(two_hosts.hosts.size() == 2);
  CHECK(two_hosts.machine.errors.empty());
}

TEST_CASE("a sosreport gives the diagnosis of its parts") {
  const Files parts = fixture_files("hgx-a100-fm-mismatch");
  const Diagnosis diagnosis = diagnose_files({
      {"sosreport-node08/lspci", "-> sos_commands/pci/lspci_-nnvv"},
      {"sosreport-node08/proc/sys/kernel/hostname", "node08\n"},
      {"sosreport-node08/etc/motd", "Welcome\n"},
      {"sosreport-node08/sos_commands/pci/lspci_-nnvv", parts.at("lspci.txt")},
      {"sosreport-node08/sos_commands/nvidia/nvidia-smi_-q", parts.at("nvidia-smi-query.txt")},
      {"sosreport-node08/sos_commands/nvidia/journalctl_--no-pager_--unit_nvidia-fabricmanager",
       parts.at("fabricmanager-journal.txt")},
  });
  CHECK(alarms(diagnosis).at(0) == "fm-version-mismatch");
  CHECK(diagnosis.machine.host.name == "node08");
  CHECK(diagnosis.machine.topology.complexes.size() ==
        diagnose_fixture("hgx-a100").machine.topology.complexes.size());
}

TEST_CASE("the manifest tells a timeout from a command that is not installed") {
  const auto errors_with = [](const std::string& item) {
    return facts_of_files({{"topotriage-manifest.txt", "topotriage-bundle\t1\nitem\t" + item + "\nend\n"},
                           {"log.txt", "one\ntwo\n"}})
        .errors;
  };
  CHECK(errors_with("smi.txt\tnot-installed\t-\t-\tnvidia-smi -q").empty());
  CHECK(errors_with("log.txt\tfailed\t3\t2\tsystemctl status").empty());
  CHECK(has_error(errors_with("smi.txt\ttimed-out\t-\t-\tnvidia-smi -q"), ErrorType::collection_failed));
  CHECK(has_error(errors_with("smi.txt\tok\t0\t9\tnvidia-smi -q"), ErrorType::input_truncated));
  CHECK(has_error(errors_with("log.txt\tok\t0\t3\tdmesg"), ErrorType::input_truncated));
}

}  // namespace topotriage
