#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"

namespace topotriage {
namespace {

constexpr std::string_view matrix_of_two = "\tGPU0\tGPU1\nGPU0\t X \tNV18\nGPU1\tNV18\t X \n";

Diagnosis beside_healthy_matrix(const std::string& log) {
  return diagnose_files({{"dmesg.txt", log}, {"topo.txt", std::string(matrix_of_two)}});
}

}  // namespace

TEST_CASE("serious lines that no rule knows are grouped by shape, and block a clean verdict") {
  const std::string quiet = dmesg_line(1, "usb 1-1: new high-speed USB device");
  REQUIRE(beside_healthy_matrix(quiet).verdict == Verdict::clean);

  const Diagnosis diagnosis = beside_healthy_matrix(
      quiet + dmesg_line(500, "NVRM: kbusWobble: lane 3 failed to settle") +
      dmesg_line(510, "NVRM: kbusWobble: lane 7 failed to settle") + dmesg_line(900, "irq 16: nobody cared"));
  CHECK(diagnosis.verdict == Verdict::inconclusive);
  REQUIRE(diagnosis.findings.size() == 2);
  CHECK(contains(diagnosis.findings[0].message, "2 times: \"NVRM: kbusWobble: lane 3 failed to settle\""));
  CHECK(diagnosis.findings[0].evidence.front().line == 2);
  CHECK(alarms(diagnosis).empty());
}

TEST_CASE("the alarming words of a healthy boot are no unexplained error") {
  for (const std::string_view line :
       {"ACPI Error: AE_NOT_FOUND, During name lookup",
        "[Firmware Bug]: the BIOS has corrupted hw-PMU resources",
        "Kernel command line: ro panic=10 errors=remount-ro",
        "spi-nor: probe of spi0.1 failed with error -524",
        "nvidia: module verification failed: signature and/or required key missing - tainting kernel",
        "nvme nvme0: Shutdown timeout set to 8 seconds",
        "python3[812]: segfault at 0 ip 7f sp 7f error 4 in libc.so.6",
        "pcieport 0000:00:01.1: DPC: error containment capabilities: Int Msg #0, RPExt+",
        "audit: type=1400 apparmor=\"DENIED\" name=\"/var/fatal error\"",
        "NMI watchdog: Perf event create on CPU 0 failed with -2"}) {
    CAPTURE(std::string(line));
    CHECK(beside_healthy_matrix(dmesg_line(3, line)).verdict == Verdict::clean);
  }
}

TEST_CASE("a link that stays down before an unknown card is not clean, and one that comes back is") {
  const std::string down = dmesg_line(500, "pcieport 0000:16:02.0: pciehp: Slot(4): Link Down");
  const std::string up = dmesg_line(502, "pcieport 0000:16:02.0: pciehp: Slot(4): Link Up");
  CHECK(beside_healthy_matrix(down).verdict == Verdict::inconclusive);
  CHECK(beside_healthy_matrix(down + up).verdict == Verdict::clean);
}

TEST_CASE("a grave word in a person's sentence is no unexplained error") {
  CHECK(diagnose_text("Updating the BIOS was a fatal mistake, it seems.\n").findings.empty());
}

TEST_CASE("the lines that a known fault brings along are not listed as unexplained") {
  const std::string noise = "NVRM: kbusWobble: lane 3 failed to settle";
  const std::string lost = xid_line(500, "3b", 79);
  CHECK(!has_finding(diagnose_text(lost + dmesg_line(501, noise)), "unexplained-error"));
  CHECK(has_finding(diagnose_text(lost + dmesg_line(9000, noise)), "unexplained-error"));
}

}  // namespace topotriage
