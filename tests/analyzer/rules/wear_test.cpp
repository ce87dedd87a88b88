#include "analyzer/report/html/event_list.h"
#include "analyzer/report/tables.h"
#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"

namespace topotriage {
namespace {

std::string remapped_rows(int rows, int low_banks) {
  return fmt::format(
      "Remapped Rows\n  Uncorrectable Error : {}\n  Remapping Failure Occurred : No\n"
      "  Bank Remap Availability Histogram\n    Low : {} bank(s)\n    None : 0 bank(s)\n",
      rows, low_banks);
}

std::string line_on_day(int day, int hour, std::string_view message) {
  return fmt::format("2026-05-{:02}T{:02}:00:00+0000 rack4 kernel: {}\n", day, hour, message);
}

std::string xid_on_day(int day, std::string_view bus, int xid = 79) {
  return line_on_day(day, 14, fmt::format("NVRM: Xid (PCI:0000:{}:00): {}, pid=812, name=train", bus, xid));
}

std::string boot_on_day(int day) {
  return fmt::format("-- Boot {:032} --\n", day) +
         line_on_day(day, 8, "Linux version 6.8.0-45-generic (builder) #45 SMP") +
         line_on_day(day, 8, driver_load_message);
}

// A boot in which the card with this number falls off the bus.
std::string loss_of_card(int day, std::string_view bus, int card) {
  return boot_on_day(day) +
         line_on_day(
             day, 14,
             fmt::format("NVRM: GPU at PCI:0000:{}:00: GPU-{:08}-2222-3333-4444-555555555555", bus, card)) +
         xid_on_day(day, bus);
}

}  // namespace

TEST_CASE("worn memory is a warning by our rule, and a few repairs are not") {
  CHECK(alarms(diagnose_text(remapped_rows(8, 0))) == Codes{"gpu-memory-worn"});
  CHECK(alarms(diagnose_text(remapped_rows(0, 1))) == Codes{"gpu-memory-worn"});
  CHECK(diagnose_text(remapped_rows(8, 0)).action() == Action::inspect_hardware);
  CHECK(alarms(diagnose_text(remapped_rows(7, 0))).empty());
  CHECK_FALSE(has_finding(diagnose_text(remapped_rows(0, 0)), "gpu-memory-worn"));
}

TEST_CASE("worn memory is an error where NVIDIA's criteria are met") {
  for (const char* reading :
       {"SRAM Threshold Exceeded : Yes\n", "Retired Pages\n Single Bit ECC : 58\n Double Bit ECC : 2\n"}) {
    const Diagnosis diagnosis = diagnose_text(reading);
    CHECK(diagnosis.verdict == Verdict::fault);
    CHECK(alarms(diagnosis).front() == "gpu-memory-worn");
    CHECK(diagnosis.action() == Action::replace);
  }
}

TEST_CASE("a third loss of one GPU recurs, and a second does not") {
  const std::string twice = loss_of_card(1, "3b", 1) + loss_of_card(2, "3b", 1);
  CHECK_FALSE(has_finding(diagnose_text(twice), "gpu-fault-recurring"));
  const Diagnosis thrice = diagnose_text(twice + loss_of_card(3, "3b", 1));
  CHECK(alarms(thrice) == Codes{"gpu-fault-recurring", "gpu-off-bus"});
  CHECK(thrice.findings[1].caused_by == 0);
  CHECK(thrice.findings[0].evidence.size() == 3);
}

TEST_CASE("a loss before a restart asks for a look, not for another restart") {
  CHECK(diagnose_text(loss_of_card(1, "3b", 1)).action() == Action::power_cycle);
  CHECK(diagnose_text(loss_of_card(1, "3b", 1) + boot_on_day(2)).action() == Action::collect_more);
}

TEST_CASE("a recurring fault follows the card, or stays in the slot") {
  const std::string twice = loss_of_card(1, "3b", 1) + loss_of_card(2, "3b", 1);
  const Diagnosis moved = diagnose_text(twice + loss_of_card(3, "9b", 1));
  CHECK(finding_of(moved, "gpu-fault-recurring").action == Action::replace);
  CHECK(finding_of(moved, "gpu-fault-recurring").devices.front() == pci_address("0000:9b:00.0"));
  CHECK(contains(finding_of(diagnose_text(twice + loss_of_card(3, "3b", 2)), "gpu-fault-recurring").fix,
                 "the slot"));

  const Diagnosis replaced = diagnose_files(
      {{"journal.txt", twice + loss_of_card(3, "3b", 1) + boot_on_day(4)},
       {"gpus.csv",
        "index, pci.bus_id, uuid\n0, 00000000:3B:00.0, GPU-00000009-2222-3333-4444-555555555555\n"}});
  CHECK(finding_of(replaced, "gpu-fault-recurring").severity == Severity::info);
}

TEST_CASE("different GPUs in turn point to the board, and all at once do not recur") {
  const Diagnosis in_turn =
      diagnose_text(loss_of_card(1, "3b", 1) + loss_of_card(2, "5d", 2) + loss_of_card(3, "9b", 3));
  CHECK(contains(finding_of(in_turn, "gpu-fault-recurring").fix, "baseboard"));
  CHECK_FALSE(has_finding(diagnose_text(xid_on_day(1, "3b") + xid_on_day(1, "5d") + xid_on_day(1, "9b")),
                          "gpu-fault-recurring"));
}

TEST_CASE("a grep with no boots shows each loss, but other Xids count once in a boot") {
  const Diagnosis losses = diagnose_text(xid_on_day(1, "3b") + xid_on_day(5, "3b") + xid_on_day(9, "3b"));
  CHECK(contains(finding_of(losses, "gpu-fault-recurring").message, "3 times in 9 days"));
  CHECK(timeline_table(losses.machine).size() == 4);

  std::string one_boot;
  std::string three_boots;
  for (const int day : {1, 2, 3}) {
    one_boot += xid_on_day(day, "3b", 94);
    three_boots += boot_on_day(day) + xid_on_day(day, "3b", 94);
  }
  CHECK_FALSE(has_finding(diagnose_text(one_boot), "gpu-fault-recurring"));
  CHECK(alarms(diagnose_text(three_boots)).front() == "gpu-fault-recurring");
}

TEST_CASE("a long timeline keeps the row of its root cause") {
  std::string log = xid_line(100, "3b", 79, "GPU has fallen off the bus.");
  for (int step = 0; step < 250; ++step) {
    log += xid_line(200 + (100 * step), fmt::format("{:02x}", 0x40 + (step / 2)), step % 2 == 0 ? 43 : 45);
  }
  const std::string rows = html_timeline(diagnose_text(log)).text;
  CHECK(contains(rows, "left out"));
  CHECK(contains(rows, "Xid 79"));
}

}  // namespace topotriage
