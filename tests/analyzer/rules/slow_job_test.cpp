#include "tests/support/diagnose.h"
#include "tests/support/job_samples.h"
#include "tools/generator/generate.h"

namespace topotriage {
namespace {

Codes alarms_of_job(const std::string& log) {
  return alarms(diagnose_text(log));
}

std::string benchmark_devices(std::string_view gpu, std::string_view host = "gpu1") {
  std::string text;
  for (int rank = 0; rank < 8; ++rank) {
    text += fmt::format("#  Rank  {0} Group  0 Pid   800 on {1} device  {0} [0x19] {2}\n", rank, host, gpu);
  }
  return text;
}

std::string benchmark_row(uint64_t mebibytes, double bus, int wrong = 0) {
  return fmt::format("  {0} 1 float sum -1  900.0 {1:.2f} {2:.2f} {3}  900.0 {1:.2f} {2:.2f} 0\n",
                     mebibytes << 20, bus / 1.75, bus, wrong);
}

TEST_CASE("sockets are a fallback only where RDMA hardware shows") {
  const std::string sockets = nccl_start(4) + nccl_line(0, "NCCL INFO Using network Socket");
  CHECK(alarms_of_job(sockets + nccl_line(2, "NCCL INFO Using network IB")) == Codes{"nccl-socket-fallback"});
  CHECK(alarms_of_job(sockets + nccl_line(0, "NCCL INFO NET/Socket : Using [0]ib0:10.1.0.1<0>")) ==
        Codes{"nccl-socket-fallback"});
  CHECK(alarms_of_job(sockets + nccl_line(0, "NCCL INFO NET/IB : No device found.")).empty());
  CHECK(alarms_of_job(sockets + nccl_line(2, "NCCL INFO Using network IB") +
                      nccl_line(0, "NCCL INFO NCCL_IB_DISABLE set by environment to 1."))
            .empty());
}

TEST_CASE("GPUDirect is off only if it is off for every adapter") {
  const std::string first_off =
      nccl_line(0, "NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB ; OOB eth0:10.0.0.1<0>") +
      nccl_line(0, "NCCL INFO NET/IB : GPU Direct RDMA Disabled for HCA 0 'mlx5_0'");
  CHECK(alarms_of_job(first_off).empty());
  CHECK(alarms_of_job(first_off +
                      nccl_line(0, "NCCL INFO NET/IB : GPU Direct RDMA Disabled for HCA 1 'mlx5_1'")) ==
        Codes{"nccl-gdr-disabled"});
}

TEST_CASE("a host with fewer adapters, or another NCCL, than the rest is named") {
  const auto hosts_with = [](std::string_view usual, std::string_view third) {
    return diagnose_text(nccl_line(0, usual) + nccl_line(2, usual) + nccl_line(4, third));
  };
  const std::string_view two = "NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB ; OOB x";
  CHECK(
      finding_of(hosts_with(two, "NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB x"), "nic-port-down").host ==
      "gpu3");
  CHECK(alarms(hosts_with(two, two)).empty());
  CHECK(finding_of(
            hosts_with("NCCL INFO NCCL version 2.21.5+cuda12.4", "NCCL INFO NCCL version 2.18.3+cuda12.1"),
            "job-misconfigured")
            .host == "gpu3");
}

TEST_CASE("shared memory is wrong between SXM modules, and normal between cards") {
  const std::string channel = nccl_line(0, "NCCL INFO Channel 00 : 0[0] -> 1[1] via SHM/direct/direct");
  CHECK(alarms_of_job(benchmark_devices("NVIDIA H100 80GB HBM3") + channel) == Codes{"nccl-p2p-disabled"});
  CHECK(alarms_of_job(benchmark_devices("NVIDIA L40S") + channel).empty());
}

TEST_CASE("bandwidth is judged by its peak at large sizes, on hardware with a known figure") {
  const std::string h100 = benchmark_devices("NVIDIA H100 80GB HBM3");
  CHECK(alarms_of_job(h100 + benchmark_row(2048, 180)) == Codes{"bandwidth-low"});
  CHECK(alarms_of_job(h100 + benchmark_row(2048, 360) + "# Avg bus bandwidth : 60\n").empty());
  CHECK(alarms_of_job(h100 + benchmark_row(256, 180)).empty());
  CHECK(alarms_of_job(benchmark_devices("NVIDIA H100 PCIe") + benchmark_row(2048, 20)).empty());
  CHECK(alarms_of_job(benchmark_row(32, 30) + benchmark_row(256, 5) + benchmark_row(512, 5)) ==
        Codes{"bandwidth-low"});
  CHECK(alarms_of_job(benchmark_row(32, 30) + benchmark_row(256, 31) + benchmark_row(512, 5)).empty());
}

TEST_CASE("wrong values are corruption, also in a row that another line has split") {
  CHECK(alarms_of_job(benchmark_row(1, 9, 56)) == Codes{"data-corruption"});
  CHECK(alarms_of_job("  1024 256 float sum -1gpu1:800:900 [0] NCCL INFO Launch mode Parallel\n  9.0 0.1 0.2 "
                      "3  9.0 0.1 0.2 0\n") == Codes{"data-corruption"});
  CHECK(alarms_of_job("#  size count type redop time algbw busbw error time algbw busbw error\n 1024 256 "
                      "float sum 9.0 0.1 0.2 2e-07 9.0 0.1 0.2 1\n")
            .empty());
}

TEST_CASE("a narrow link in the host's bundle explains its low bandwidth") {
  Files files = generator::generate("include hgx-h100\nset mlx5_2 width=8", generator::Form::text);
  const HostName host = diagnose_files(files).machine.host.name.value_or("localhost");
  files["nccl.txt"] = benchmark_devices("NVIDIA H100 80GB HBM3", host) + benchmark_row(2048, 180);
  const Diagnosis diagnosis = diagnose_files(files);
  CHECK(alarms(diagnosis) == Codes{"pcie-link-width-degraded", "bandwidth-low"});
  CHECK(finding_of(diagnosis, "bandwidth-low").caused_by == 0);
}

}  // namespace
}  // namespace topotriage
