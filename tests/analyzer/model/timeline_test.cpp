#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"

namespace topotriage {
namespace {

std::string journal_xid(std::string_view time, int code) {
  return fmt::format("{} node kernel: NVRM: Xid (PCI:0000:3b:00): {}, Ch 8\n", time, code);
}

std::string journal_load(std::string_view time) {
  return fmt::format("{} node kernel: {}\n", time, driver_load_message);
}

// "boot:code x count" for each event.
Codes xids_by_boot(const Files& files) {
  Codes events;
  for (const LogEvent& event : diagnose_files(files).machine.timeline.events) {
    events.push_back(fmt::format("{}:{}x{}", event.boot, event.code.value_or(0), event.count));
  }
  return events;
}

}  // namespace

TEST_CASE("an event that several logs hold is counted once") {
  CHECK(
      xids_by_boot({{"dmesg.txt", xid_line(50, "3b", 31) + xid_line(60, "3b", 31)},
                    {"journal.txt", journal_xid("Mar 02 09:00:40", 31) + journal_xid("Mar 02 09:00:50", 31) +
                                        journal_xid("Mar 02 09:01:00", 31)}}) == Codes{"0:31x3"});
}

TEST_CASE("the rotated parts of one log add up") {
  CHECK(xids_by_boot({{"log/kern.log.1", journal_xid("Mar 01 09:00:00", 31)},
                      {"log/kern.log", journal_xid("Mar 02 09:00:00", 31)}}) == Codes{"0:31x2"});
}

TEST_CASE("each sign of a reboot starts a boot") {
  const Codes two_boots = {"-1:79x1", "0:31x1"};
  const std::string before = journal_xid("Mar 01 09:00:00", 79);
  const std::string later = journal_xid("Mar 01 10:00:00", 31);
  CHECK(xids_by_boot({{"a", xid_line(9000, "3b", 79) + xid_line(70, "3b", 31)}}) == two_boots);
  CHECK(xids_by_boot({{"a", before + "-- Boot 0123456789abcdef0123456789abcdef --\n" + later}}) == two_boots);
  CHECK(xids_by_boot({{"a", before + "Mar 01 09:30:00 node kernel: Linux version 6.8.0 (b@h)\n" + later}}) ==
        two_boots);
  CHECK(xids_by_boot({{"kern.log", before + journal_load("Mar 01 09:30:00") + later}}) == two_boots);
  CHECK(xids_by_boot({{"a", "$ journalctl -k -b\n" + later + "$ journalctl -k -b -1\n" + before}}) ==
        two_boots);
  CHECK(xids_by_boot({{"kernel-this-boot.txt", later}, {"kernel-previous-boot.txt", before}}) == two_boots);
}

TEST_CASE("lines out of order, or a reloaded driver, are no reboot") {
  CHECK(xids_by_boot({{"a", xid_line(9000, "3b", 94) + xid_line(8000, "3b", 64)}}) ==
        Codes{"0:64x1", "0:94x1"});
  CHECK(xids_by_boot({{"a", xid_line(900, "3b", 79) + dmesg_line(950, driver_load_message)}}) ==
        Codes{"0:79x1"});
}

TEST_CASE("a rotated log that ends before the latest boot is an earlier boot") {
  const std::string live = "Mar 01 09:30:00 node kernel: Linux version 6.8.0 (b@h)\n";
  CHECK(xids_by_boot({{"kern.log.1", journal_xid("Mar 01 09:00:00", 79)}, {"kern.log", live}}) ==
        Codes{"-1:79x1"});

  // Another file's clock may be in another zone.
  CHECK(xids_by_boot({{"paste.txt", journal_xid("Mar 01 09:00:00", 79)}, {"kern.log", live}}) ==
        Codes{"0:79x1"});
}

TEST_CASE("one earlier boot in two logs is one boot") {
  const std::string old_boot = journal_load("Mar 01 08:00:00") + journal_xid("Mar 01 09:00:00", 79);
  CHECK(xids_by_boot({{"kern.log", old_boot + journal_load("Mar 03 08:00:00")},
                      {"paste", "$ journalctl -b -2\n" + old_boot}}) == Codes{"-2:79x1"});
}

TEST_CASE("only a whole log of the latest boot gives an all-clear") {
  CHECK(diagnose_text(quiet_boot()).verdict == Verdict::clean);
  CHECK(diagnose_text(quiet_boot()).machine.timeline.driver_version->value == "550.90.07");

  const std::string two_lines =
      dmesg_line(0, "Linux version 6.8.0 (b@h) #1") + dmesg_line(9, driver_load_message);
  CHECK(diagnose_text(two_lines).verdict == Verdict::inconclusive);
  CHECK(tally_of(diagnose_text(two_lines), "gpu-off-bus").passed == 0);
  CHECK(diagnose_files({{"kernel-previous-boot.txt", quiet_boot()}}).verdict == Verdict::inconclusive);
  CHECK(diagnose_files({{"var/log/dmesg", quiet_boot()}}).verdict == Verdict::inconclusive);
}

TEST_CASE("a fault from an earlier boot is history only if the latest boot is shown") {
  const std::string fault = xid_line(9000, "3b", 79);
  const Diagnosis over = diagnose_text(fault + quiet_boot() + xid_line(500, "3b", 31));
  CHECK(alarms(over) == Codes{"application-fault", "gpu-off-bus"});
  CHECK(finding_of(over, "gpu-off-bus").is_history);
  CHECK(contains(finding_of(over, "gpu-off-bus").message, "earlier boot"));
  CHECK(over.verdict == Verdict::warning);

  CHECK(diagnose_files({{"kernel-previous-boot.txt", fault}}).verdict == Verdict::fault);
}

TEST_CASE("a fault that recurs says so") {
  const Diagnosis diagnosis =
      diagnose_text(xid_line(9000, "3b", 79) + quiet_boot() + xid_line(500, "3b", 79));
  REQUIRE(diagnosis.findings.size() == 1);
  CHECK(contains(diagnosis.findings[0].message, "also happened in an earlier boot"));
  CHECK(contains(diagnosis.findings[0].fix, "recurred"));
}

}  // namespace topotriage
