#include <initializer_list>
#include <utility>

#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"
#include "tests/support/redact.h"

namespace topotriage {
namespace {

constexpr std::string_view failed_supply = "Power Supply PS2 Status | Failure detected";

std::string sel_row(std::string_view time, std::string_view event, std::string_view direction = "Asserted",
                    std::string_view date = "03/02/2026") {
  return fmt::format("  1c | {} | {} | {} | {}\n", date, time, event, direction);
}

Diagnosis beside_lost_gpu(const std::string& sel, std::string_view stamp = "2026-03-02T03:12:07+0000") {
  return diagnose_files(
      {{"sel.txt", sel},
       {"kernel.txt",
        fmt::format("{} node01 kernel: NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n",
                    stamp)}});
}

bool explains_lost_gpu(const Diagnosis& diagnosis) {
  return finding_of(diagnosis, "gpu-off-bus").caused_by.has_value();
}

std::string redfish_entry(std::string_view created, std::string_view message, std::string_view more = "") {
  return fmt::format(
      R"({{"Created": "{}", "EntryType": "Event", "Message": "{}", {}"Severity": "Critical"}})", created,
      message, more);
}

std::string redfish_log(const std::vector<std::string>& entries, std::string_view line_end = "\n") {
  return fmt::format(
      R"({{"@odata.type": "#LogEntryCollection.LogEntryCollection",{0}"Members": [{0}{1}{0}]}}{0})", line_end,
      fmt::join(entries, fmt::format(",{}", line_end)));
}

}  // namespace

TEST_CASE("each kind of event in the BMC's log has its code") {
  for (const auto& [event, code] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Power Supply #0xc9 | Power Supply AC lost", "host-power-fault"},
           {"Power Supply PS1 | Config Error: Revision Mismatch", "host-power-fault"},
           {"Power Unit #0x01 | Non-Redundant: Sufficient from Redundant", "host-power-fault"},
           {"Voltage 12V | Lower Critical going low ", "host-power-fault"},
           {"Fan Fan Redundancy | Redundancy Lost", "host-cooling-fault"},
           {"Temperature Inlet | Upper Non-recoverable going high", "host-cooling-fault"},
           {"Processor #0x60 | Thermal Trip", "host-cooling-fault"},
           {"Processor #0x60 | IERR", "host-machine-check"},
           {"Memory #0x02 | Correctable ECC logging limit reached", "host-memory-errors"},
           {"Memory #0x02 | Uncorrectable ECC (ECC |  DIMMA3)", "host-memory-uncorrectable"},
           {"Critical Interrupt #0x05 | PCI SERR", "pcie-uncorrected-error"},
           {"Drive Slot / Bay #0xa2 | Drive Fault ()", "host-storage-error"},
           {"OS Critical Stop #0x46 | Run-time critical stop", "host-kernel-crash"},
           {"Watchdog2 #0x03 | Hard reset", "host-lockup"}}) {
    CAPTURE(std::string(event));
    CHECK(alarms(diagnose_text(sel_row("03:11:58", event))) == Codes{code});
  }
}

TEST_CASE("routine events in the BMC's log raise no alarm") {
  for (const std::string_view event :
       {"Power Supply PS1 | Presence detected", "Physical Security #0x73 | General Chassis intrusion",
        "Voltage P3V_BAT | Lower Critical going low ", "Fan FAN1 | Lower Non-critical going low ",
        "Memory #0x02 | Correctable ECC", "Power Unit #0x01 | Power off/down", "Unknown #0x2e | ",
        "Power Supply PS1 | Predictive Failure Deasserted", "Power Unit #0x01 | Fully Redundant"}) {
    CAPTURE(std::string(event));
    const Diagnosis diagnosis = diagnose_text(sel_row("03:11:58", event));
    CHECK(alarms(diagnosis).empty());
    CHECK(diagnosis.machine.errors.empty());
  }
  CHECK(diagnose_text("SEL has no entries\n").verdict == Verdict::clean);
  CHECK(diagnose_text("Could not open device at /dev/ipmi0 or /dev/ipmi/0\n").verdict ==
        Verdict::inconclusive);
}

TEST_CASE("a fault that has ended is history, unless it keeps coming back") {
  const std::string began = sel_row("01:00:00", failed_supply);
  const std::string ended = sel_row("01:00:09", failed_supply, "Deasserted");
  CHECK(alarms(diagnose_text(began + ended)).empty());
  CHECK(alarms(diagnose_text(began + sel_row("02:00:00", "Power Supply PS2 Status | Presence detected")))
            .empty());
  CHECK(alarms(diagnose_text(began + sel_row("02:00:00", "Power Supply PS1 Status | Presence detected")))
            .size() == 1);
  CHECK(alarms(diagnose_text(began + ended + began + ended + began + ended)).size() == 1);
  CHECK(alarms(diagnose_text(began + "\nPS2 Status | C9h | ok | 10.2 | Presence detected\n")).empty());
}

TEST_CASE("an old event in the BMC's log is history") {
  const std::string error = sel_row("01:00:00", "Memory #0x02 | Uncorrectable ECC", "Asserted", "11/20/2025");
  CHECK(alarms(beside_lost_gpu(error)) == Codes{"gpu-off-bus"});
  CHECK(alarms(diagnose_text(error)) == Codes{"host-memory-uncorrectable"});
}

TEST_CASE("a power or heat event explains a lost GPU only at that time") {
  CHECK(explains_lost_gpu(beside_lost_gpu(sel_row("03:11:58", failed_supply))));
  CHECK(explains_lost_gpu(
      beside_lost_gpu(sel_row("02:50:00", "Temperature GPU Zone | Upper Critical going high"))));
  CHECK(explains_lost_gpu(beside_lost_gpu(sel_row("03:11:58", failed_supply), "2026-03-01T19:12:07-0800")));
  CHECK(
      explains_lost_gpu(beside_lost_gpu(sel_row("10:11:58 PM EST", failed_supply, "Asserted", "03/01/26"))));

  const Diagnosis hours_before = beside_lost_gpu(sel_row("00:11:58", failed_supply));
  CHECK(alarms(hours_before) == Codes{"gpu-off-bus", "host-power-fault"});
  CHECK(!explains_lost_gpu(hours_before));
  CHECK(!explains_lost_gpu(beside_lost_gpu(sel_row("03:40:00", failed_supply))));
  CHECK(!explains_lost_gpu(beside_lost_gpu(sel_row("02:50:00", failed_supply) +
                                           sel_row("02:50:09", failed_supply, "Deasserted"))));

  const Diagnosis undated = diagnose_text(sel_row("03:11:58", failed_supply) + xid_line(500, "3b", 79));
  CHECK(!explains_lost_gpu(undated));
  CHECK(contains(finding_of(undated, "host-power-fault").message, "no dates"));
}

TEST_CASE("the BMC's times are moved by what its clock is off") {
  const Diagnosis diagnosis = diagnose_fixture("power-supply-before-xid79");
  CHECK(diagnosis.findings.at(0).part == "PS3");
  CHECK(finding_of(diagnosis, "gpu-off-bus").caused_by == 0);
}

TEST_CASE("a power fault explains the power brake, and not a slowdown for heat") {
  const auto is_explained = [](std::string_view reasons) {
    const Diagnosis diagnosis = diagnose_files(
        {{"sel.txt", sel_row("03:11:58", failed_supply)},
         {"smi.csv",
          fmt::format("index, pci.bus_id, clocks_throttle_reasons.active\n0, 00000000:3B:00.0, {}\n",
                      reasons)}});
    return finding_of(diagnosis, "gpu-slowdown").caused_by.has_value();
  };
  CHECK(is_explained("0x0000000000000088"));
  CHECK(!is_explained("0x0000000000000048"));
}

TEST_CASE("FreeIPMI's log and a day-first date are read") {
  CHECK(alarms(diagnose_text("7 | Mar-02-2026 | 03:11:58 | PS2 Status | Power Supply | Critical | Power "
                             "Supply input lost (AC/DC)\n")) == Codes{"host-power-fault"});
  const Diagnosis diagnosis =
      diagnose_text(sel_row("01:00:00", "Button #0x01 | Power Button pressed", "Asserted", "25/02/2026") +
                    sel_row("03:11:58", failed_supply, "Asserted", "02/03/2026"));
  CHECK(iso_time(diagnosis.findings.at(0).first_seen) == "2026-03-02T03:11:58");
}

TEST_CASE("sensor listings show a fault by its threshold or its state, whatever the status says") {
  for (const auto& [row, code] : std::initializer_list<std::pair<const char*, const char*>>{
           {"PS2 Status | C9h | ok  | 10.2 | Presence detected, Failure detected", "host-power-fault"},
           {"FAN3 | 43h | lcr | 29.3 | 300 RPM", "host-cooling-fault"},
           {"CPU1 Temp | 99 degrees C | cr", "host-cooling-fault"},
           {"12V | 9.100 | Volts | nr | 10.1 | 10.3 | 10.7 | 12.9 | 13.2 | 13.3", "host-power-fault"},
           {"9 | FAN3 | Fan | 0.00 | RPM | 'At or Below (<=) Lower Critical Threshold'",
            "host-cooling-fault"}}) {
    CAPTURE(std::string(row));
    CHECK(alarms(diagnose_text(row)) == Codes{code});
  }
  CHECK(diagnose_text("FAN3 | 43h | ok | 29.3 | 7800 RPM\nFAN4 | 44h | ns | 29.4 | No Reading\n").verdict ==
        Verdict::clean);
}

TEST_CASE("a sensor's name is no fault, and a good namesake hides none") {
  CHECK(diagnose_text("CPU Thermal Trip | 0Bh | ok | 3.1 | Transition to OK\n").findings.empty());
  CHECK(alarms(
            diagnose_text("Temp | 0Eh | ucr | 3.1 | 99 degrees C\nTemp | 0Fh | ok | 3.2 | 40 degrees C\n")) ==
        Codes{"host-cooling-fault"});
}

TEST_CASE("a Redfish entry's resolution is passed on") {
  const Diagnosis diagnosis = diagnose_text(redfish_log({redfish_entry(
      "2026-03-02T03:11:58Z",
      "The resource property GPU_SXM_2 PowerGood has detected errors of type 'Abnormal Power Change'.",
      R"("Resolution": "Pull both cords.", )")}));
  CHECK(finding_of(diagnosis, "gpu-power-fault").fix.ends_with("Pull both cords."));
}

TEST_CASE("a Redfish log is read newest first, on one line, and cut") {
  const std::string lost = redfish_entry("2026-03-02T03:11:58Z", "Power supply redundancy is lost.");
  const std::string back = redfish_entry("2026-03-02T03:20:00Z", "The power supplies are redundant.");
  CHECK(alarms(diagnose_text(redfish_log({back, lost}))).empty());
  CHECK(alarms(diagnose_text(redfish_log({lost, back}, ""))).empty());
  CHECK(alarms(diagnose_text(redfish_log({lost}, ""))) == Codes{"host-power-fault"});
  const std::string whole = redfish_log({lost});
  const Diagnosis cut = diagnose_text(before(whole, "\"Severity"));
  REQUIRE(alarms(cut) == Codes{"host-power-fault"});
  CHECK(cut.findings[0].evidence.at(0).line == 3);
}

TEST_CASE("a baseboard's Xid has its usual code, and the date inside its message") {
  const auto logged = [](std::string_view text, std::string_view more = "") {
    return diagnose_text(redfish_log({redfish_entry(
        "2020-01-09T00:00:00+00:00",
        fmt::format("The resource property GPU_SXM_6 Driver Event Message has detected errors of type "
                    "'[Mon Mar 2 03:12:07 UTC 2026][1][00] {}'.",
                    text),
        more)}));
  };
  const Diagnosis diagnosis = logged("XID 48 double bit error");
  REQUIRE(alarms(diagnosis) == Codes{"gpu-memory-uncorrectable"});
  CHECK(diagnosis.findings[0].part == "GPU_SXM_6");
  CHECK(iso_time(diagnosis.findings[0].first_seen) == "2026-03-02T03:12:07Z");
  CHECK(alarms(logged("XID 48 double bit error", R"("Resolved": true, )")).empty());
  CHECK(logged("SXID 0 NVSWITCH SMBPBI server is online.").findings.empty());
  CHECK(alarms(logged("SXID 20034 Fatal; Link 4 LTSSM Fault Up")) == Codes{"nvswitch-fatal-error"});
}

TEST_CASE("a critical Redfish entry that no rule knows is quoted, and other JSON is left alone") {
  CHECK(has_finding(
      diagnose_text(redfish_log({redfish_entry("2026-03-02T03:11:58Z", "Coolant leak in tray 2.")})),
      "unexplained-error"));
  CHECK(facts_of(R"({"Created": "2026-03-02T03:11:58Z", "Message": "Fan 2 failed"})")
            .server.bmc_records.empty());
}

TEST_CASE("redact keeps what the BMC says, and drops a vendor's fields") {
  const RedactedCopy copy = redact_files(
      {{"sel.txt", sel_row("03:11:58", "Fan FAN3 | Lower Critical going low ")},
       {"log.json", redfish_log({redfish_entry("2026-03-02T03:11:58Z", "Power supply redundancy is lost.",
                                               R"("Oem": {"Tag": "QX7KESTREL"}, )")})}});
  CHECK(copy.facts.server.bmc_records.size() == 2);
  CHECK(!copy.holds("QX7KESTREL"));
}

}  // namespace topotriage
