#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"
#include "tests/support/redact.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

const std::string smi_has_no_driver =
    "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. Make sure that it runs.\n";
const std::string one_working_gpu = sample_query("    Performance State : P0\n");

std::string uname_of(std::string_view release) {
  return fmt::format("Linux ash1 {} #1 SMP x86_64 GNU/Linux\n", release);
}

std::string refusal_of_gpu(std::string_view id, std::string_view words) {
  return fmt::format(
      "NVRM: The NVIDIA GPU 0000:10:00.0 (PCI ID: 10de:{})\nNVRM: installed in this system {}\n", id, words);
}

std::string failed_make_log(std::string_view module, std::string_view kernel, std::string_view error) {
  return fmt::format(
      "DKMS make.log for {}-550.54.15 for kernel {} (x86_64)\n"
      "warning: the compiler differs from the one used to build the kernel\n"
      "echo >&2 \"  ERROR: Kernel configuration is invalid.\";\n{}\n"
      "os.c:9:1: error: a later one\nmake: *** [Makefile:85: modules] Error 2\n",
      module, kernel, error);
}

std::string reason_of_first(const Diagnosis& diagnosis) {
  return diagnosis.findings.empty() ? "no finding" : diagnosis.findings.front().reason;
}

std::string advice_for(const std::string& text) {
  const Diagnosis diagnosis = diagnose_text(text);
  REQUIRE(!diagnosis.findings.empty());
  const Finding& first = diagnosis.findings.front();
  return fmt::format("{}\n{}\n{}", first.message, first.fix, fmt::join(first.commands, "\n"));
}

struct ReasonAndTwin {
  std::string reason;
  std::string fault;
  std::string quiet_twin;
};

std::vector<ReasonAndTwin> reasons_and_twins() {
  const std::string ubuntu = uname_of("6.8.0-45-generic");
  return {
      {"secure-boot", "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service\n",
       "SecureBoot enabled\nnvidia: module verification failed: signature and/or required key missing\n"},
      {"secure-boot", smi_has_no_driver + dmesg_line(4, "Loading of unsigned module is rejected"),
       dmesg_line(4, "Loading of unsigned module is rejected")},
      {"module-not-built", ubuntu + "nvidia/550.54.15, 6.8.0-40-generic, x86_64: installed\n",
       ubuntu + "nvidia/550.54.15, 6.8.0-45-generic, x86_64: installed (original_module exists)\nzfs/2.2: "
                "added\n"},
      {"module-not-built", "nvidia, 550.54.15: added\n", "nvidia-fs/2.17.5: added\n"},
      {"module-not-built",
       "nvidia/550.54.15, 6.8.0-45-generic, x86_64: installed (Built modules are missing in the kernel "
       "modules folder)\n",
       "nvidia/550.54.15, 6.8.0-45-generic, x86_64: installed (Original modules exist)\n"},
      {"module-not-built",
       ubuntu + "ii  linux-modules-nvidia-550-6.8.0-40-generic  6.8.0-40.40  amd64  modules\n",
       ubuntu + "ii  linux-modules-nvidia-550-6.8.0-45-generic  6.8.0-45.45  amd64  modules\n"},
      {"module-not-built", smi_has_no_driver + "modinfo: ERROR: Module nvidia not found.\n",
       "modinfo: ERROR: Module nvidia not found.\n"},
      {"build-failed", failed_make_log("nvidia", "6.8.0-45-generic", "nv.c:7:2: error: no member"),
       failed_make_log("nvidia-fs", "6.8.0-45-generic", "nv.c:7:2: error: no member")},
      {"build-failed", "iF  nvidia-dkms-550  550.54.15-0ubuntu1  amd64  DKMS package\n",
       "ii  nvidia-dkms-550  550.54.15-0ubuntu1  amd64  DKMS package\n"},
      {"kernel-mismatch", "nvidia: disagrees about version of symbol module_layout\n",
       "zfs: disagrees about version of symbol module_layout\n"},
      {"needs-open-modules", refusal_of_gpu("2901", "requires use of the NVIDIA open kernel modules."),
       refusal_of_gpu("2901", "requires use of the NVIDIA open kernel modules.") + one_working_gpu},
      {"gpu-unsupported",
       refusal_of_gpu("2901", "is not supported by the\nNVRM: NVIDIA 550.54.15 driver release."),
       "NVRM: The NVIDIA GPU 0000:10:00.0 (PCI ID: 10de:2901)\n"},
      {"firmware-missing",
       "nvidia 0000:10:00.0: Direct firmware load for nvidia/550.54.15/gsp_ga10x.bin failed with error -2\n",
       "nvidia 0000:10:00.0: Direct firmware load for nvidia/550.54.15/gsp_ga10x.bin failed with error -4\n"},
      {"no-gpu", "NVRM: No NVIDIA GPU found.\n",
       "NVRM: No NVIDIA GPU found.\n" + dmesg_line(90, driver_load_message)},
      {"blacklisted", "/etc/modprobe.d/off.conf:alias nvidia off\n",
       "blacklist nvidia\nalias nvidiafb off\n"},
      {"blacklisted", "BOOT_IMAGE=/vmlinuz ro module_blacklist=nouveau,nvidia\n",
       "BOOT_IMAGE=/vmlinuz ro module_blacklist=nouveau,nvidiafb\n"},
      {"nouveau", "NVRM: GPU 0000:10:00.0 is already bound to nouveau.\n",
       sample_gpu_lspci(1, "\tKernel driver in use: nvidia\n\tKernel modules: nouveau, nvidia\n")},
      {"nova", "NVRM: GPU 0000:10:00.0 is already bound to NovaCore.\n", "blacklist nova_core\n"},
      {"vfio", "NVRM: GPU 0000:10:00.0 is already bound to nvgrace_gpu_vfio_pci.\n",
       sample_gpu_lspci(2, "\tKernel driver in use: vfio-pci\n") + smi_has_no_driver},
  };
}

}  // namespace

TEST_CASE("each reason for a driver that does not load has one finding, and a quiet twin") {
  for (const ReasonAndTwin& row : reasons_and_twins()) {
    CAPTURE(row.fault);
    const Diagnosis diagnosis = diagnose_text(row.fault);
    CHECK(reason_of_first(diagnosis) == row.reason);
    CHECK(alarms(diagnosis).size() == 1);
    CHECK(alarms(diagnose_text(row.quiet_twin)).empty());
    CHECK(redact_text(row.fault).facts.anything_recognized());
  }
}

TEST_CASE("a working driver outranks every account of why it would not load") {
  for (const ReasonAndTwin& row : reasons_and_twins()) {
    if (!contains(row.fault, smi_has_no_driver) && !contains(row.fault, "already bound")) {
      CAPTURE(row.fault);
      CHECK(alarms(diagnose_files({{"old.txt", row.fault}, {"smi.txt", one_working_gpu}})).empty());
    }
  }
}

TEST_CASE("a failure beside a working driver keeps the verdict from clean, unless a load follows it") {
  const std::string failure = dmesg_line(5, "nvidia: disagrees about version of symbol module_layout");
  const Diagnosis unordered = diagnose_files({{"dmesg.txt", failure}, {"smi.txt", one_working_gpu}});
  CHECK(unordered.verdict == Verdict::inconclusive);
  CHECK(has_finding(unordered, "unexplained-error"));
  CHECK(diagnose_files(
            {{"dmesg.txt", failure + dmesg_line(90, driver_load_message)}, {"smi.txt", one_working_gpu}})
            .findings.empty());
}

TEST_CASE("several accounts give one finding, with the nearest reason") {
  const Diagnosis diagnosis = diagnose_files(
      {{"smi.txt", smi_has_no_driver + uname_of("6.8.0-45-generic") + "nvidia/550.54.15: added\n"},
       {"modprobe.txt",
        "modprobe: FATAL: Module nvidia not found in directory /lib/modules/6.8.0-45-generic\n"},
       {"dkms/make.log",
        failed_make_log("nvidia", "6.8.0-45-generic", "nv.c:7:2: error: no member named 'flags'")}});
  CHECK(alarms(diagnosis) == Codes{"driver-not-loaded"});
  CHECK(reason_of_first(diagnosis) == "build-failed");
  CHECK(contains(diagnosis.findings.front().message, "\"nv.c:7:2: error: no member named 'flags'\""));
}

TEST_CASE("a build's log of another kernel does not explain the running one") {
  const Diagnosis diagnosis = diagnose_files(
      {{"smi.txt", smi_has_no_driver + uname_of("6.8.0-45-generic")},
       {"make.log", failed_make_log("nvidia", "6.5.0-9-generic", "nv.c:7:2: error: no member")}});
  CHECK(alarms(diagnosis) == Codes{"driver-not-loaded"});
  CHECK(reason_of_first(diagnosis).empty());
}

TEST_CASE("a compiler that is too old is not taken for a driver that is") {
  const std::string advice = advice_for(
      failed_make_log("nvidia", "6.8.0-45-generic",
                      "cc: error: unrecognized command-line option '-ftrivial-auto-var-init=zero'"));
  CHECK(contains(advice, "older than the one that built the kernel"));
}

TEST_CASE("an installer's log is judged by its end, and its kernel messages make no other fault") {
  const std::string start = "nvidia-installer log file '/var/log/nvidia-installer.log'\n" +
                            xid_line(70, "10", 79, "GPU has fallen off the bus.") +
                            "-> Kernel module load error: Required key not available\n";
  const Diagnosis failed = diagnose_files({{"nvidia-installer.log", start}});
  CHECK(alarms(failed) == Codes{"driver-not-loaded"});
  CHECK(reason_of_first(failed) == "secure-boot");
  const std::string end =
      "-> Installation of the NVIDIA Accelerated Graphics Driver (version: 1) is now complete.\n";
  CHECK(diagnose_files({{"nvidia-installer.log", start + end}}).findings.empty());
}

TEST_CASE("nouveau is a consequence when NVIDIA's module cannot load") {
  const Diagnosis diagnosis =
      diagnose_text(sample_gpu_lspci(1, "\tKernel driver in use: nouveau\n") +
                    "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service\n");
  CHECK(alarms(diagnosis) == Codes{"driver-not-loaded", "gpu-held-by-other-driver"});
}

TEST_CASE("a missing sudo is not Secure Boot where that is off") {
  const std::string refusal = "modprobe: ERROR: could not insert 'nvidia': Operation not permitted\n";
  CHECK(reason_of_first(diagnose_text(refusal)) == "secure-boot");
  CHECK(reason_of_first(diagnose_text(refusal + "SecureBoot disabled\n")).empty());
}

TEST_CASE("a supported GPU that is called unsupported gets no advice to change the driver") {
  const Diagnosis diagnosis = diagnose_text(
      refusal_of_gpu("2330", "is not supported by the\nNVRM: NVIDIA 550.54.15 driver release."));
  CHECK(alarms(diagnosis) == Codes{"gpu-init-failed"});
  CHECK(contains(diagnosis.findings.front().message, "another driver will not help"));
}

TEST_CASE("commands are those of the distribution") {
  const std::string held = "NVRM: GPU 0000:10:00.0 is already bound to nouveau.\n";
  for (const std::string& red_hat : {uname_of("5.14.0-503.el9_5.x86_64"), std::string("ID=\"rocky\"\n"),
                                     std::string("kmod-nvidia-latest-dkms-550.54.15-1.el9.x86_64\n")}) {
    CHECK(contains(advice_for(red_hat + held), "\nsudo dracut -f"));
    CHECK_FALSE(contains(advice_for(red_hat + held), "update-initramfs"));
  }
  CHECK_FALSE(contains(advice_for(uname_of("6.1.0-25-amd64") + held), "dracut"));
  CHECK(contains(advice_for(held),
                 "update-initramfs -u   # Ubuntu, Debian\n# RHEL family, SUSE: sudo dracut -f"));

  const std::string no_toolkit =
      "Error response from daemon: could not select device driver \"\" with capabilities: [[gpu]]\n";
  CHECK(contains(advice_for(uname_of("6.4.0-150600.23-default") + no_toolkit),
                 "zypper install nvidia-container-toolkit"));
  CHECK(contains(advice_for("FATAL: Module nvidia not found in directory /lib/modules/5.14.0-1.el9.x86_64\n"),
                 "dnf install kernel-devel-5.14.0-1.el9.x86_64"));
}

TEST_CASE("RmInitAdapter is decoded, and read with the lines before it") {
  const auto failure = [](int bus, std::string_view where) {
    return dmesg_line(20, fmt::format("NVRM: GPU 0000:{}:00.0: RmInitAdapter failed! ({})", bus, where));
  };
  CHECK(contains(advice_for(failure(10, "0x62:0x65:1860")),
                 "started the GSP firmware: the GPU did not answer"));
  CHECK(contains(advice_for(failure(10, "0x22:0x56:762")), "both from a GPU that needs the open"));
  CHECK(alarms(diagnose_text(failure(10, "0x24:0x1c:1447"))) == Codes{"gpu-power-fault"});
  CHECK(alarms(diagnose_text(failure(10, "0x61:0x56:1610"))) == Codes{"driver-not-loaded"});
  const std::string wpr2 = dmesg_line(20, "NVRM: _kgspBootGspRm: unexpected WPR2 already up, cannot proceed");
  CHECK(diagnose_text(wpr2 + failure(10, "0x62:0x40:1860")).findings.at(0).action == Action::reset_gpu);

  const std::string both = failure(10, "0x62:0x65:1860") + failure(11, "0x62:0x65:1860");
  CHECK(alarms(diagnose_text(both)).size() == 1);
  CHECK(contains(advice_for(both), "the driver or the platform"));
  CHECK_FALSE(contains(advice_for(sample_gpu_lspci(4) + both), "the driver or the platform"));
}

TEST_CASE("an NVRM line with no Xid makes a finding only where no Xid tells of its fault") {
  const std::string echo = dmesg_line(
      90,
      "NVRM: nvAssertOkFailedNoLog: Assertion failed: Reset required [NV_ERR_RESET_REQUIRED] (0x00000062)");
  CHECK(alarms(diagnose_text(echo)) == Codes{"gpu-reset-required"});
  CHECK(alarms(diagnose_text(xid_line(80, "10", 120, "GSP task exception") + echo)) ==
        Codes{"gpu-firmware-fault"});

  const std::string waiting = "NVRM: Check failed: Not ready [NV_ERR_NVLINK_FABRIC_NOT_READY] (0x00000081)";
  CHECK(alarms(diagnose_text(dmesg_line(20, waiting) + dmesg_line(50, waiting))).empty());
  CHECK(alarms(diagnose_text(dmesg_line(20, waiting) + dmesg_line(950, waiting))) ==
        Codes{"fabric-not-registered"});
}

TEST_CASE("an API mismatch of an earlier boot is over once another module is loaded") {
  const auto mismatch_with = [](std::string_view module) {
    return quiet_boot() +
           dmesg_line(500, fmt::format("NVRM: API mismatch: the client has the version 555.42, but this "
                                       "kernel module has the version {}.  Please",
                                       module));
  };
  CHECK(alarms(diagnose_text(mismatch_with("545.29") + quiet_boot())).empty());
  CHECK(alarms(diagnose_text(mismatch_with("550.90.07"))) == Codes{"driver-version-mismatch"});
}

TEST_CASE("a device that vfio cannot wake counts unless it is known to be no GPU") {
  const std::string line = dmesg_line(
      50, "vfio-pci 0000:5d:00.0: Unable to change power state from D3cold to D0, device inaccessible");
  CHECK(alarms(diagnose_text(line)) == Codes{"device-not-responding"});
  CHECK(alarms(diagnose_text(quiet_boot() + line)).empty());
}

TEST_CASE("a CUDA error follows from the lower layer that fails") {
  const std::string no_device = "RuntimeError: CUDA error: no CUDA-capable device is detected\n";
  const Diagnosis diagnosis = diagnose_text(no_device + smi_has_no_driver);
  CHECK(alarms(diagnosis) == Codes{"driver-not-loaded", "cuda-init-failed"});
  CHECK(diagnosis.findings.at(1).caused_by == 0);
  CHECK(alarms(diagnose_text("Apr  3 10:00:00 ash1 python[77]: " + no_device + one_working_gpu)).empty());
}

TEST_CASE("nvidia-smi tells the two readings of error 803 apart") {
  const std::string error = "Error 803: system has unsupported display driver / cuda driver combination\n";
  CHECK(contains(advice_for(error), "reboot. If it works"));
  CHECK(contains(advice_for(error + one_working_gpu), "A reboot does not help"));
  CHECK(diagnose_text(error + "Failed to initialize NVML: Driver/library version mismatch\n")
            .findings.at(0)
            .action == Action::reboot);
}

TEST_CASE("a driver that is too old is told in versions") {
  CHECK(contains(advice_for("The NVIDIA driver on your system is too old (found version 11040).\n"),
                 "CUDA 11.4"));
  CHECK(contains(advice_for("nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.6\n"),
                 "driver 560.28.03"));
}

}  // namespace topotriage
