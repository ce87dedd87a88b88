#include <algorithm>
#include <random>

#include "parsers/facts/text.h"
#include "parsers/rulebook/rulebook.h"
#include "rulegen/ids.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"

namespace topotriage {
namespace {

LogEvent only_kernel_event(std::string_view text) {
  const Facts facts = facts_of(text);
  REQUIRE(all_logs(facts).events.size() == 1);
  return all_logs(facts).events.front();
}

}  // namespace

TEST_CASE("an Xid is read under any prefix") {
  for (const std::string prefix :
       {"", "[ 12.345678] ", "[  +0.000844] ", "[Fri Apr  5 21:29:39 2024] ", "kernel: ", "6,39,20676,-;",
        "\t", "> ", "2024-11-15T12:02:03,470068+00:00 ", "kern  :warn  : 2024-11-15T12:02:03,470068+00:00 ",
        "Sep 23 18:37:03 node kernel: [ 34.193735] ", "Sep 23 18:37:03 node ",
        "sie 25 18:37:03 node kernel: ", "[ 12.345678] [ T1946] ",
        "10.0.0.1: kern: warning: [2025-01-02T03:04:05.678Z]: ", "dmesg.txt:12:[ 1.000000] "}) {
    CAPTURE(prefix);
    const LogEvent event =
        only_kernel_event(prefix + "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.");
    CHECK(event.code == 79);
    CHECK(event.device == pci_address("3b:00.0"));
  }
}

TEST_CASE("an Xid's fields are read in all their forms") {
  LogEvent event = only_kernel_event(
      "NVRM: Xid (PCI:0018:10:1c GPU-I:05 GPU-CI:01): 94, pid=7, name=ray::Worker[1], Ch 8");
  CHECK(event.device == pci_address("0018:10:1c.0"));
  CHECK(event.details["process"] == "ray::Worker[1]");

  event = only_kernel_event("Xid (PCI:0000:3b:00): 13, pid='<unknown>', name=<unknown>, Graphics Exception");
  CHECK(!event.details.contains("process"));
  CHECK(event.details["text"] == "Graphics Exception");

  event = only_kernel_event(
      xid_line(5, "3b", 149, "NETIR_LINK_EVT  Fatal   XC0 i0 Link -1 (0x021425c6 0x00000000 0x0)"));
  CHECK(event.variant == "fatal");
  CHECK(event.details["link"] == "-1");
  CHECK(event.details["intrinfo"] == "0x021425c6");

  CHECK(only_kernel_event(xid_line(5, "3b", 145, "RLW_RXPIPE Nonfatal XC0 i0 Link 13")).variant ==
        "non-fatal");
  CHECK(only_kernel_event(xid_line(5, "3b", 45, "Ch 00000001 caused by previous Xid 149")).variant == "149");
}

TEST_CASE("text that only mentions a kernel error gives no event") {
  CHECK(
      all_logs(
          facts_of(
              "We saw Xid 79 and the GPU has fallen off the bus, then an API mismatch.\n"
              "[    3.100000] r8169 0000:05:00.0 eth0: RTL8125B, XID 641, IRQ 90\n"
              "Sep 23 18:37:03 node sudo[41]: ann : COMMAND=/bin/grep NVRM: Xid (PCI:0000:3b:00): 79, log\n"))
          .events.empty());
}

TEST_CASE("repeated kernel lines are one event with a count") {
  std::string log;
  for (int i = 0; i < 500; ++i) {
    log += xid_line(100 + i, "3b", 13);
  }
  log += "kernel: message repeated 7 times: [ NVRM: Xid (PCI:0000:3b:00): 13, Ch 8]\n";
  const LogEvent event = only_kernel_event(log);
  CHECK(event.count == 507);
  CHECK(event.first.evidence.line == 1);
  CHECK(event.last.evidence.line == 501);
}

TEST_CASE("an NVRM message is read however its lines arrive") {
  for (const std::string joint : {"\n               ", "\n", "\n[ 1843.308146] ", "#012"}) {
    CAPTURE(joint);
    const LogEvent lost =
        only_kernel_event(fmt::format("[ 1843.308145] NVRM: The NVIDIA GPU 0000:b3:00.0{0}NVRM: (PCI ID: "
                                      "10de:26b5) installed in this system has{0}"
                                      "NVRM: fallen off the bus and is not responding to commands.\n",
                                      joint));
    CHECK(lost.kind == event::off_bus);
    CHECK(lost.device == pci_address("b3:00.0"));

    LogEvent mismatch =
        only_kernel_event(fmt::format("[ 1843.308145] NVRM: API mismatch: the client 'app' (pid 9){0}NVRM: "
                                      "has the version 595.84, but this kernel module "
                                      "has{0}NVRM: the version 590.48.01.  Please make sure that this\n",
                                      joint));
    CHECK(mismatch.details["client"] == "595.84");
    CHECK(mismatch.details["module"] == "590.48.01");
  }
}

TEST_CASE("the three lines of an SXid count once, wherever the paste starts") {
  const std::string start = "nvidia-nvswitch1: SXid (PCI:0000:83:00.0): 20034, ";
  const std::string sequel = start + "Severity 1 Engine instance 48\n" + start + "Data {0x1, 0x0}\n";
  LogEvent whole = only_kernel_event(start + "Fatal, Link 48 LTSSM Fault Up\n" + sequel);
  CHECK(whole.count == 1);
  CHECK(whole.details["link"] == "48");
  CHECK(only_kernel_event(sequel).variant == "fatal");
}

TEST_CASE("a GPU's UUID and serial are one event") {
  LogEvent event = only_kernel_event(
      dmesg_line(5, "NVRM: GPU at PCI:0000:3b:00: GPU-11111111-2222-3333-4444-555555555555") +
      dmesg_line(5, "NVRM: GPU Board Serial Number: 1650000000042"));
  CHECK(event.details["uuid"] == "GPU-11111111-2222-3333-4444-555555555555");
  CHECK(event.details["serial"] == "1650000000042");
}

TEST_CASE("an AER message names its sender by a packed id, or by the port if it has none") {
  CHECK(only_kernel_event("pcieport 0000:00:02.0: AER: Corrected error received: id=3b09").device ==
        pci_address("3b:01.1"));
  CHECK(only_kernel_event("pcieport 0000:00:03.1: AER: Correctable error message received from 0000:00:00.0")
            .device == pci_address("00:03.1"));
}

TEST_CASE("a firmware-first error record is an AER event") {
  const Facts facts = facts_of(dmesg_line(5, "{1}[Hardware Error]: event severity: fatal") +
                               dmesg_line(5, "{1}[Hardware Error]:   section_type: PCIe error") +
                               dmesg_line(5, "{1}[Hardware Error]:   device_id: 0000:3b:00.0"));
  REQUIRE(all_logs(facts).events.size() == 2);  // the record, and its section
  const LogEvent event = all_logs(facts).events.back();
  CHECK(event.kind == event::aer_uncorrected);
  CHECK(event.variant == "fatal");
}

TEST_CASE("only the latest boot speaks of the host") {
  const Facts facts = facts_of(
      "Mar 01 08:00:00 localhost kernel: Linux version 5.15.0 (b@h) #1\n"
      "Mar 01 08:00:00 localhost kernel: Command line: root=/dev/md0 iommu=off\n"
      "Mar 02 09:00:00 node kernel: Linux version 6.8.0 (b@h) #1\n"
      "Mar 02 09:00:00 node kernel: Command line: root=/dev/md0 iommu=pt\n"
      "Mar 02 09:00:00 node kernel: DMI: Acme G8/0X1, BIOS 2.4.1 05/06/2024\n"
      "Mar 02 09:00:00 node kernel: Hypervisor detected: KVM\n");
  REQUIRE(facts.host.logged.kernel_command_lines.size() == 1);
  CHECK(facts.host.logged.kernel_command_lines.front().value == "root=/dev/md0 iommu=pt");
  CHECK(facts.host.logged.kernel_releases.at(0).value == "6.8.0");
  CHECK(facts.host.logged.products.at(0).value == "Acme G8");
  CHECK(facts.host.logged.names.at(0).value == "node");
  CHECK(facts.host.is_guest.at(0).value);
}

TEST_CASE("a log's name tells its boot") {
  CHECK(read_log_name("report", "journalctl -b -2").boot == -2);
  CHECK(read_log_name("paste", "journalctl -k --boot=-1").boot == -1);
  CHECK(read_log_name("paste", "journalctl -kb").boot == 0);
  CHECK(read_log_name("commands/kernel-previous-boot.txt", "").boot == -1);
  CHECK(read_log_name("var/log/dmesg.0", "").boot == -1);
  CHECK(!read_log_name("var/log/kern.log.2.gz", "").boot);
  CHECK(read_log_name("var/log/kern.log.2.gz", "").family == read_log_name("var/log/kern.log", "").family);
}

TEST_CASE("cut and garbled kernel lines still give findings with evidence and a fix") {
  std::mt19937 random(5);
  for (int round = 0; round < 12; ++round) {
    std::string log;
    for (const Rule& rule : builtin_rulebook().entries()) {
      if (rule.log != LogKind::kernel || rule.matches.empty()) {
        continue;
      }
      std::string line = dmesg_line(static_cast<double>(random() % 4000), rule.matches.front().text);
      line[random() % line.size()] = static_cast<char>(' ' + (random() % 95));
      log += line.substr(0, line.size() - (random() % 2 == 0 ? 0 : random() % 40)) + "\n";
    }
    for (const Finding& finding : diagnose_text(log).findings) {
      CAPTURE(finding.code.name);
      CHECK(!finding.evidence.empty());
      CHECK(!finding.fix.empty());
    }
  }
}

TEST_CASE("a long storm is counted exactly, and hides no other line") {
  std::string log;
  const auto add = [&](std::string_view host, std::string_view message) {
    log += fmt::format("Mar 02 03:12:07 {} {}\n", host, message);
  };
  for (int round = 0; round < 1500; ++round) {
    add("node01", "kernel: NVRM: Xid (PCI:0000:3b:00): 13, pid=7, name=a, Graphics Exception");
    add("node01", "systemd[1]: Started a session.");
    if (round == 1400) {
      add("node02", "kernel: NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.");
      add("node01", "sudo[7]: ops : COMMAND=/usr/bin/grep NVRM: Xid (PCI:0000:3b:00): 48, DBE");
      add("node01",
          "kernel: nvidia-nvswitch0: SXid (PCI:0000:83:00.0): 20034, Fatal, Link 30 LTSSM Fault Up");
    }
  }
  const Facts facts = facts_of(log);
  std::vector<std::string> counted;
  for (const auto& [host, logs] : facts.logs) {
    for (const LogEvent& event : logs.events) {
      counted.push_back(fmt::format("{} {} x{}", host, event.code.value_or(0), event.count));
    }
  }
  CHECK(counted == std::vector<std::string>{"node01 13 x1500", "node01 20034 x1", "node02 79 x1"});
}

TEST_CASE("a storm is counted exactly when its messages start in ever new columns") {
  std::string log;
  for (size_t round = 0; round < 2000; ++round) {
    log += fmt::format("Mar 02 03:12:07 {} kernel: NVRM: Xid (PCI:0000:3b:00): 13, Graphics Exception\n",
                       std::string(1 + (round % 50), 'n'));
  }
  const Facts facts = facts_of(log);
  REQUIRE(facts.logs.size() == 50);
  for (const auto& [host, logs] : facts.logs) {
    REQUIRE(logs.events.size() == 1);
    CHECK(logs.events.front().count == 40);
  }
}

}  // namespace topotriage
