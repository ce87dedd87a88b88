#include <algorithm>
#include <initializer_list>
#include <utility>

#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"

namespace topotriage {
namespace {

std::string kernel_block(double uptime, std::initializer_list<std::string_view> lines) {
  std::string text;
  for (const std::string_view line : lines) {
    text += dmesg_line(uptime += 0.001, line);
  }
  return text;
}

std::string oops_with_frame(double uptime, std::string_view frame) {
  return kernel_block(
      uptime, {"BUG: kernel NULL pointer dereference, address: 0000000000000028", "Oops: 0000 [#1] SMP NOPTI",
               "CPU: 5 PID: 812 Comm: nvidia-smi Tainted: P           OE     6.8.0-1008-nvidia",
               "RIP: 0010:down_write+0x19/0x40", "Call Trace:", " <TASK>", frame, " </TASK>",
               "Modules linked in: nvidia_uvm(POE) nvidia(POE)"});
}

std::string hung_task_with_frame(double uptime, std::string_view frame) {
  return kernel_block(uptime, {"INFO: task train:812 blocked for more than 120 seconds.",
                               "task:train           state:D stack:0     pid:812", "Call Trace:", frame});
}

std::string firmware_memory_record(double uptime, std::string_view severity) {
  return kernel_block(
      uptime, {fmt::format("{{1}}[Hardware Error]: event severity: {}", severity),
               "{1}[Hardware Error]:  fru_text: B7", "{1}[Hardware Error]:   section_type: memory error",
               "{1}[Hardware Error]:   node:1 card:2 module:0 rank:1"});
}

std::string edac_line(double uptime, std::string_view errors, int channel = 1) {
  return dmesg_line(
      uptime,
      fmt::format("EDAC MC0: {} memory read error on CPU_SrcID#0_MC#0_Chan#{}_DIMM#0 (channel:{} slot:0)",
                  errors, channel, channel));
}

constexpr std::string_view driver_lock_frame = " os_acquire_rwlock_write+0x35/0x40 [nvidia]";

}  // namespace

TEST_CASE("the driver is blamed for a crash only by a frame of its own") {
  const Diagnosis in_driver = diagnose_text(oops_with_frame(500, driver_lock_frame) +
                                            dmesg_line(501, "Kernel panic - not syncing: Fatal exception"));
  REQUIRE(alarms(in_driver) == Codes{"driver-crash"});
  CHECK(contains(in_driver.findings[0].message, "os_acquire_rwlock_write"));
  CHECK(std::ranges::count(in_driver.findings[0].evidence, 7, &Evidence::line) == 1);

  const Diagnosis only_linked = diagnose_text(oops_with_frame(500, " acme_send+0x1/0x2 [acme]"));
  REQUIRE(alarms(only_linked) == Codes{"host-kernel-crash"});
  CHECK(contains(only_linked.findings[0].message, "down_write"));

  const Diagnosis guessed = diagnose_text(oops_with_frame(500, " ? _nv000123rm+0x1/0x2 [nvidia]"));
  REQUIRE(alarms(guessed) == Codes{"host-kernel-crash"});
  CHECK(contains(guessed.findings[0].message, "possibly"));
}

TEST_CASE("a later oops or another message's trace does not move a crash to the driver") {
  const std::string first = oops_with_frame(500, " acme_send+0x1/0x2 [acme]");
  CHECK(alarms(diagnose_text(first + oops_with_frame(501, driver_lock_frame))) == Codes{"host-kernel-crash"});
  CHECK(alarms(diagnose_text(hung_task_with_frame(500, " schedule+0x1/0x2") +
                             kernel_block(501, {"Call Trace:", driver_lock_frame}))) == Codes{"host-lockup"});
}

TEST_CASE("frames with no first line point at the driver in a paste, and not in a whole log") {
  const std::string frames = kernel_block(500, {"Call Trace:", driver_lock_frame});
  CHECK(alarms(diagnose_text(frames)) == Codes{"driver-crash"});
  CHECK(alarms(diagnose_text(quiet_boot() + frames)).empty());
}

TEST_CASE("a warning's trace raises no alarm") {
  const Diagnosis diagnosis = diagnose_text(
      quiet_boot() +
      kernel_block(20, {"WARNING: CPU: 3 PID: 912 at nvidia/nv.c:45 nv_close+0x2/0x3 [nvidia]",
                        "RIP: 0010:nv_close+0x2/0x3 [nvidia]", "Call Trace:", driver_lock_frame}));
  CHECK(diagnosis.verdict == Verdict::clean);
}

TEST_CASE("a hung task is read by what it waits for") {
  const std::string in_driver = hung_task_with_frame(700, driver_lock_frame);
  CHECK(alarms(diagnose_text(in_driver)) == Codes{"driver-crash"});

  const Diagnosis after_xid =
      diagnose_text(xid_line(500, "3b", 119, "Timeout waiting for RPC from GSP") + in_driver);
  REQUIRE(alarms(after_xid) == Codes{"gpu-firmware-fault", "driver-crash"});
  CHECK(after_xid.findings[1].caused_by == 0);

  const Diagnosis on_server = diagnose_text(hung_task_with_frame(700, " io_schedule+0x1/0x2") +
                                            dmesg_line(700.1, " nfs_wait_on_request+0x1/0x2 [nfs]"));
  CHECK(finding_of(on_server, "host-lockup").blames == Blames::network);

  const Diagnosis on_disk =
      diagnose_text(dmesg_line(600, "nvme nvme1: Disabling device after reset failure: -19") +
                    hung_task_with_frame(700, " jbd2_log_wait_commit+0x1/0x2"));
  REQUIRE(alarms(on_disk) == Codes{"host-storage-error", "host-lockup"});
  CHECK(on_disk.findings[1].caused_by == 0);
}

TEST_CASE("one soft lockup is a warning, and more are an error") {
  constexpr std::string_view lockup = "watchdog: BUG: soft lockup - CPU#4 stuck for 22s! [train:812]";
  CHECK(diagnose_text(dmesg_line(500, lockup)).verdict == Verdict::warning);
  CHECK(diagnose_text(dmesg_line(500, lockup) + dmesg_line(540, lockup)).verdict == Verdict::fault);
}

TEST_CASE("a saved crash is of an earlier boot, and is not dismissed as history") {
  const std::string crash = quiet_boot() + oops_with_frame(500, " acme_send+0x1/0x2 [acme]");
  for (const std::string path : {"var/crash/a/vmcore-dmesg.txt", "sys/fs/pstore/dmesg-erst-71"}) {
    CAPTURE(path);
    const Diagnosis diagnosis = diagnose_files({{path, crash}, {"dmesg.txt", quiet_boot()}});
    REQUIRE(alarms(diagnosis) == Codes{"host-kernel-crash"});
    CHECK(diagnosis.findings[0].action == Action::collect_more);
    CHECK(diagnose_files({{path, quiet_boot()}}).verdict == Verdict::inconclusive);
  }
}

TEST_CASE("the parts of a pstore dump are one boot, newest first too") {
  const Diagnosis diagnosis =
      diagnose_text("Panic#1 Part1\n" + dmesg_line(900, "Kernel panic - not syncing: test") +
                    "Panic#1 Part2\n" + quiet_boot());
  CHECK(diagnosis.verdict == Verdict::fault);
}

TEST_CASE("a memory error that three reporters print is one, under the board's label") {
  const Diagnosis diagnosis = diagnose_text(
      firmware_memory_record(500, "corrected") +
      dmesg_line(500.1, "mce: [Hardware Error]: CPU 0: Machine Check: 0 Bank 7: 8c00004000010092") +
      edac_line(500.2, "1 CE"));
  REQUIRE(diagnosis.findings.size() == 1);
  CHECK(diagnosis.findings[0].severity == Severity::info);
  CHECK(diagnosis.findings[0].part == "B7");
  CHECK(contains(diagnosis.findings[0].message, "1 error"));
}

TEST_CASE("corrected errors add up by DIMM") {
  CHECK(alarms(diagnose_text(edac_line(500, "6 CE") + edac_line(900, "4 CE"))) ==
        Codes{"host-memory-errors"});
  CHECK(alarms(diagnose_text(edac_line(500, "6 CE") + edac_line(900, "4 CE", 2))).empty());
}

TEST_CASE("a recoverable memory record is uncorrected, and neither PCIe's nor the CPU's") {
  const Diagnosis diagnosis = diagnose_text(firmware_memory_record(500, "recoverable"));
  REQUIRE(alarms(diagnosis) == Codes{"host-memory-uncorrectable"});
  CHECK(diagnosis.findings[0].part == "B7");
}

TEST_CASE("a corrected memory error does not explain an uncorrected record away") {
  CHECK(alarms(diagnose_text(edac_line(500, "1 CE") +
                             dmesg_line(501, "{1}[Hardware Error]: event severity: fatal"))) ==
        Codes{"host-machine-check"});
}

TEST_CASE("the firmware's record of the boot before is a warning") {
  for (const auto& [section, code] :
       {std::pair("section_type: memory error", "host-memory-uncorrectable"),
        std::pair("device_id: 0000:3b:00.0", "pcie-uncorrected-error"),
        std::pair("section_type: Firmware Error Record Reference", "host-machine-check")}) {
    const Diagnosis diagnosis = diagnose_text(
        kernel_block(2, {"BERT: Error records from previous boot:", "[Hardware Error]: event severity: fatal",
                         fmt::format("[Hardware Error]:   {}", section)}));
    CHECK(alarms(diagnosis) == Codes{code});
    CHECK(diagnosis.verdict == Verdict::warning);
  }
}

TEST_CASE("the kernel's own prefixes are no host names") {
  const std::string line =
      "mce: CPU1: Core temperature above threshold, cpu clock throttled (total events = 99)\n";
  CHECK(finding_of(diagnose_text(line + line + line), "host-cooling-fault").host.empty());
}

TEST_CASE("a reboot mends no DIMM") {
  const Diagnosis diagnosis = diagnose_text(quiet_boot() + edac_line(500, "1 UE") + quiet_boot());
  CHECK(diagnosis.verdict == Verdict::fault);
  CHECK(diagnosis.action() == Action::replace);
}

TEST_CASE("EDAC's counters name the DIMM, and pass at zero") {
  const auto with_count = [](const std::string& count) {
    const std::string folder = "sys/devices/system/edac/mc/mc0/";
    return diagnose_files({{folder + "ce_count", count},
                           {folder + "dimm2/dimm_ce_count", count},
                           {folder + "dimm2/dimm_label", "A2\n"}});
  };
  const Diagnosis weak = with_count("40\n");
  REQUIRE(alarms(weak) == Codes{"host-memory-errors"});
  CHECK(weak.findings[0].part == "A2");
  CHECK(with_count("0\n").findings.empty());
  CHECK(tally_of(with_count("0\n"), "host-memory-errors").passed > 0);
}

TEST_CASE("an OOM kill tells a job's own limit from the host's") {
  const std::string asked =
      dmesg_line(500, "sshd invoked oom-killer: gfp_mask=0x100cca, order=0, oom_score_adj=0");
  const Diagnosis of_host =
      diagnose_text(asked + dmesg_line(501, "Out of memory: Killed process 812 (train) total-vm:9kB"));
  CHECK(of_host.verdict == Verdict::fault);
  CHECK(contains(of_host.findings.at(0).message, "killed train."));

  const Diagnosis of_job = diagnose_text(
      asked + dmesg_line(501, "Memory cgroup out of memory: Killed process 812 (train) total-vm:9kB"));
  CHECK(of_job.verdict == Verdict::warning);
  CHECK(contains(of_job.findings.at(0).message, "limit"));
}

TEST_CASE("a drive that comes back from its reset is only a warning") {
  const std::string reset = dmesg_line(500, "nvme nvme1: I/O 17 QID 4 timeout, reset controller");
  const std::string ready = "nvme nvme1: 64/0/0 default/read/poll queues";
  CHECK(diagnose_text(dmesg_line(3, ready) + reset).verdict == Verdict::fault);
  CHECK(diagnose_text(reset + dmesg_line(502, ready)).verdict == Verdict::warning);
}

TEST_CASE("the BMC's virtual media are no failing disk") {
  const std::string error = dmesg_line(500, "Buffer I/O error on dev sdb1, logical block 0, async page read");
  CHECK(alarms(diagnose_text(error)) == Codes{"host-storage-error"});
  CHECK(diagnose_text(dmesg_line(3, "sd 6:0:0:0: [sdb] Attached SCSI removable disk") + error)
            .findings.empty());
}

TEST_CASE("a DIMM that failed before a crash in the driver is its cause") {
  const Diagnosis diagnosis = diagnose_fixture("dimm-before-panic");
  CHECK(diagnosis.findings.at(0).part == "P2-DIMMB1");
  CHECK(finding_of(diagnosis, "driver-crash").caused_by.has_value());
}

}  // namespace topotriage
