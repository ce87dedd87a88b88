// perftest, the GPU peer-to-peer tests, and registers pasted without their tree.
#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"

namespace topotriage {
namespace {

std::string perftest_output(std::string_view unit, std::string_view rows,
                            std::string_view remote_lid = "0x0d") {
  return fmt::format(
      " RDMA_Write BW Test\n Dual-port : OFF  Device : mlx5_0\n local address: LID 0x0c QPN 0x51\n"
      " remote address: LID {} QPN 0x52\n #bytes #iterations BW peak[{}/sec] BW average[{}/sec] "
      "MsgRate[Mpps]\n{}",
      remote_lid, unit, unit, rows);
}

Diagnosis diagnose_on_400g_port(const std::string& output) {
  return diagnose_files(
      {{"port", "CA 'mlx5_0'\n\tPort 1:\n\t\tState: Active\n\t\tRate: 400\n"}, {"test", output}});
}

constexpr std::string_view four_even_gpus =
    " 0 900.00 25.00 21.00 21.00\n 1 25.00 900.00 21.00 21.00\n 2 21.00 21.00 900.00 25.00\n"
    " 3 21.00 21.00 25.00 900.00\n";
constexpr std::string_view four_slow_gpus =
    " 0 900.00 9.00 9.00 9.00\n 1 9.00 900.00 9.00 9.00\n 2 9.00 9.00 900.00 9.00\n 3 9.00 9.00 9.00 "
    "900.00\n";
constexpr std::string_view third_gpu_slow =
    " 0 900.00 25.00 6.00 21.00\n 1 25.00 900.00 6.00 21.00\n 2 6.00 6.00 900.00 6.00\n 3 21.00 21.00 6.00 "
    "900.00\n";

std::string peer_table(std::string_view mode, std::string_view rows) {
  return fmt::format("Unidirectional P2P={} Bandwidth Matrix (GB/s)\n D\\D 0 1 2 3\n{}", mode, rows);
}

constexpr std::string_view redirecting_port =
    "\tACSCtl:\tSrcValid+ TransBlk- ReqRedir+ CmpltRedir+ UpstreamFwd+ EgressCtrl- DirectTrans-\n";

std::string link_lines(std::string_view status) {
  return fmt::format("\tLnkCap:\tPort #0, Speed 32GT/s, Width x16, ASPM not supported\n\tLnkSta:\t{}\n",
                     status);
}

TEST_CASE("perftest is held to the rate of its port, and to no guess") {
  const std::string half = perftest_output("Gb", " 65536 5000 0.00 190.00 0.36\n");
  CHECK(alarms(diagnose_on_400g_port(half)) == Codes{"bandwidth-low"});
  CHECK(diagnose_text(half).verdict == Verdict::inconclusive);
  CHECK(alarms(diagnose_text(perftest_output("Gb", " 65536 5000 2.10 2.00 0.01\n"))) ==
        Codes{"bandwidth-low"});
}

TEST_CASE("small messages, mebibytes and loopback are no low bandwidth") {
  CHECK(alarms(diagnose_on_400g_port(perftest_output("Gb", " 2 5000 0.10 0.10 6.1\n"))) == Codes{});
  CHECK(diagnose_on_400g_port(perftest_output("MB", " 65536 5000 46000.00 45900.00 0.7\n")).verdict ==
        Verdict::clean);
  CHECK(alarms(diagnose_on_400g_port(perftest_output("Gb", " 65536 5000 0.00 190.00 0.36\n", "0x0c"))) ==
        Codes{});
}

TEST_CASE("the end that lost its peer follows the one that failed, wherever it stands") {
  const Diagnosis diagnosis = diagnose_text(
      " Failed to exchange data between server and clients\n Completion with error at client\n"
      " Failed status 10: wr_id 0 syndrom 0x88\n");
  CHECK(alarms(diagnosis) == Codes{"rdma-completion-error", "rdma-connect-failed"});
  CHECK(contains(diagnosis.findings[0].message, "remote access error"));
  CHECK(diagnosis.findings[1].caused_by == 0U);
  CHECK(
      alarms(diagnose_text(" Completion with error at client\n Failed status 12: wr_id 0 syndrom 0x81\n")) ==
      Codes{"rdma-retry-exceeded"});
}

TEST_CASE("perftest's last words are no finding beside their reason, and no all-clear without it") {
  const std::string last_words = " Couldn't create IB resources\n";
  CHECK(has_finding(diagnose_text(last_words), "unexplained-error"));
  CHECK(diagnose_text("Couldn't allocate MR\n" + last_words).findings.size() == 1);
}

TEST_CASE("the numbers of a table's rows are not taken for those of cat -n") {
  const Facts facts = facts_of(peer_table(
      "Enabled", "     0 900.00  25.00  25.00\n     1  25.00 900.00  25.00\n     2  25.00  25.00 900.00\n"));
  CHECK(facts.probes.peer_tests.at(0).matrices.at(0).cells.size() == 6);
}

TEST_CASE("a failed registration is told apart by the kind of memory") {
  const auto commands_of = [](std::string_view options) {
    const Diagnosis diagnosis =
        diagnose_text(fmt::format("./ib_write_bw {}\nCouldn't allocate MR\n", options));
    return finding_of(diagnosis, "rdma-registration-failed").commands;
  };
  CHECK(commands_of("--use_cuda=0") == Codes{"sudo modprobe nvidia_peermem"});
  CHECK(commands_of("-a") == Codes{});
}

TEST_CASE("an empty GID is a setting's fault") {
  const auto blames_with = [](std::string_view last_bytes) {
    return diagnose_text(
               fmt::format(" local address: LID 0000 QPN 0x51\n GID: 00:00:00:00:00:00:00:00:00:00:{}\n"
                           "Failed to modify QP 81 to RTR\n",
                           last_bytes))
        .findings.at(0)
        .blames;
  };
  CHECK(blames_with("00:00:00:00:00:00") == Blames::software);
  CHECK(blames_with("255:255:10:00:00:05") == Blames::network);
  CHECK(alarms(diagnose_text("n_gids_found=0\n")) == Codes{"rdma-connect-failed"});
  CHECK(alarms(diagnose_text("n_gids_found=4\n")) == Codes{});
}

TEST_CASE("no RDMA device is news only where one is wanted") {
  CHECK(alarms(diagnose_text("No IB devices found\n")) == Codes{"rdma-no-device"});
  CHECK(alarms(diagnose_files({{"sos_commands/infiniband/ibv_devinfo", "No IB devices found\n"}})) ==
        Codes{});

  const std::string warning = "libibverbs: Warning: couldn't load driver 'libacme-rdmav34.so': not found\n";
  CHECK(alarms(diagnose_text(warning)) == Codes{"rdma-no-device"});
  CHECK(alarms(diagnose_text(warning + "hca_id: mlx5_0\n port: 1\n state: PORT_ACTIVE (4)\n")) == Codes{});
}

TEST_CASE("a listing that gave up is neither a fault nor an all-clear") {
  const Diagnosis diagnosis = diagnose_text(
      "CA 'mlx5_0'\n\tPort 1:\n\t\tState: Active\nibpanic: [7] main: stat of IB device 'mlx5_1' failed: "
      "Invalid argument\n");
  CHECK(diagnosis.verdict == Verdict::inconclusive);
  CHECK(has_error(diagnosis.machine.errors, ErrorType::collection_failed));
}

TEST_CASE("P2P that is slower than the host is reported, under the ACS setting that explains it") {
  const std::string through_host = peer_table("Disabled", four_even_gpus);
  CHECK(diagnose_text(through_host + peer_table("Enabled", four_even_gpus)).verdict == Verdict::clean);

  const std::string slow = through_host + peer_table("Enabled", four_slow_gpus);
  CHECK(alarms(diagnose_text(slow)) == Codes{"bandwidth-low"});
  const Diagnosis joined = diagnose_files({{"test", slow}, {"acs", std::string(redirecting_port)}});
  CHECK(alarms(joined) == Codes{"acs-redirect-on-p2p-path", "bandwidth-low"});
  CHECK(finding_of(joined, "bandwidth-low").caused_by == 0U);
}

TEST_CASE("one slow GPU is named, under its own narrow link") {
  const std::string test = "Device: 2, NVIDIA L40S, pciBusID: 3d, pciDeviceID: 0, pciDomainID:0\n" +
                           peer_table("Enabled", third_gpu_slow);
  const auto cause_with_narrow_link_of = [&](std::string_view address) {
    const std::string link = fmt::format("$ lspci -s {} -vvv | grep Lnk\n{}", address,
                                         link_lines("Speed 32GT/s, Width x4 (downgraded)"));
    return finding_of(diagnose_files({{"test", test}, {"link", link}}), "bandwidth-low").caused_by;
  };
  CHECK(finding_of(diagnose_text(test), "bandwidth-low").devices == std::vector{pci_address("0000:3d:00.0")});
  CHECK(cause_with_narrow_link_of("3d:00.0") == 0U);
  CHECK_FALSE(cause_with_narrow_link_of("9a:00.0").has_value());
}

TEST_CASE("NVLink bridges do not make the other pairs slow") {
  CHECK(alarms(diagnose_text(peer_table(
            "Enabled", " 0 900.00 270.00 21.00\n 1 270.00 900.00 21.00\n 2 21.00 21.00 900.00\n"))) ==
        Codes{});
}

TEST_CASE("only the GPUs' latency is judged") {
  const auto codes_of = [](std::string_view of_gpu, std::string_view of_cpu) {
    return alarms(
        diagnose_text(fmt::format("P2P=Enabled Latency (P2P Writes) Matrix (us)\n GPU 0 1\n 0 1.20 {0}\n 1 "
                                  "{0} 1.20\n\n CPU 0 1\n 0 2.00 {1}\n",
                                  of_gpu, of_cpu)));
  };
  CHECK(codes_of("49000.10", "2.00") == Codes{"bandwidth-low"});
  CHECK(codes_of("1.40", "300.00") == Codes{});
}

TEST_CASE("nvbandwidth's row of one figure for each GPU has no diagonal") {
  const auto codes_of = [](std::string_view row) {
    return alarms(
        diagnose_text(fmt::format("Running host_to_device_memcpy_ce.\nmemcpy CE CPU(row) -> GPU(column) "
                                  "bandwidth (GB/s)\n 0 1 2\n 0 {}\n",
                                  row)));
  };
  CHECK(codes_of("6.10 25.00 25.10") == Codes{"bandwidth-low"});
  CHECK(codes_of("24.10 25.00 25.10") == Codes{});
}

TEST_CASE("simpleP2P fails by its data, and a waived test has not failed") {
  const std::string copy = "cudaMemcpyPeer / cudaMemcpy between GPU0 and GPU1: 24.00GB/s\n";
  CHECK(diagnose_text(copy + "Test passed\n").verdict == Verdict::clean);
  CHECK(alarms(diagnose_text(copy + "Test failed!\n")) == Codes{"data-corruption"});
  const Diagnosis waived =
      diagnose_text("Peer to Peer access is not available amongst GPUs in the system, waiving test.\n");
  CHECK(finding_of(waived, "nccl-p2p-disabled").severity == Severity::info);
}

TEST_CASE("ACS with no tree: redirect asks for the tree, and source validation is fine") {
  CHECK(diagnose_text(redirecting_port).action() == Action::collect_more);
  CHECK(alarms(diagnose_text(
            "ACSCtl: SrcValid+ TransBlk- ReqRedir- CmpltRedir- UpstreamFwd+ EgressCtrl-\n"
            "ACSCap: SrcValid+ TransBlk+ ReqRedir+ CmpltRedir+ UpstreamFwd+ EgressCtrl+\n")) == Codes{});
  CHECK(alarms(diagnose_text("$ sudo setpci -s 17:00.0 ECAP_ACS+0x6.w\n001d\n")) ==
        Codes{"acs-redirect-on-p2p-path"});
  CHECK(alarms(diagnose_text("root@gpu-17:~# setpci -s 17:00.0 f2a.w\n001d\n")) ==
        Codes{"acs-redirect-on-p2p-path"});
  CHECK(alarms(diagnose_text("$ sudo setpci -s 17:00.0 ECAP_ACS+0x6.w\n0011\n")) == Codes{});
  CHECK(alarms(diagnose_text("$ sudo setpci -s 17:00.0 COMMAND\n001d\n")) == Codes{});
}

TEST_CASE("a link with no other end is judged by what the device is") {
  const std::string slow = link_lines("Speed 2.5GT/s (downgraded), Width x16");
  CHECK(diagnose_text(slow).findings.empty());
  CHECK(alarms(diagnose_text("$ lspci -d 15b3: -vvv | grep Lnk\n" + slow)) ==
        Codes{"pcie-link-speed-degraded"});
  CHECK(
      finding_of(diagnose_text(link_lines("Speed 16GT/s, Width x16")), "pcie-link-speed-degraded").severity ==
      Severity::info);

  const std::string narrow = link_lines("Speed 32GT/s, Width x8");
  CHECK(alarms(diagnose_text(narrow)) == Codes{"pcie-link-width-degraded"});
  CHECK(alarms(diagnose_text(narrow + narrow + narrow)) == Codes{});
  CHECK(alarms(diagnose_text("Link Speed Active (Enabled) : 8G-Gen 3 (32G PAM-4 Gen6)\n"
                             "Link Width Active (Enabled) : 8X (16X)\n")) ==
        Codes{"pcie-link-width-degraded", "pcie-link-speed-degraded"});
}

}  // namespace
}  // namespace topotriage
