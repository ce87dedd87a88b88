#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <fmt/format.h>

// Lines of a job with two ranks on each of the hosts gpu1, gpu2 and so on. gpuN has the address 10.0.0.N.
namespace topotriage {

inline std::string nccl_line(int rank, std::string_view text, int process = 800) {
  return fmt::format("gpu{}:{}:900 [{}] {}\n", (rank / 2) + 1, process + rank, rank % 2, text);
}

inline std::string nccl_start(int ranks, int process = 800) {
  std::string text;
  for (int rank = 0; rank < ranks; ++rank) {
    text += nccl_line(rank, fmt::format("NCCL INFO Bootstrap : Using eth0:10.0.0.{}<0>", (rank / 2) + 1),
                      process);
    text +=
        nccl_line(rank,
                  fmt::format("NCCL INFO comm 0x1 rank {} nranks {} cudaDev {} busId {}9000 - Init COMPLETE",
                              rank, ranks, rank % 2, (rank % 2) + 1),
                  process);
  }
  return text;
}

inline std::string timeout_line(int rank, std::string_view operation = "ALLREDUCE") {
  return fmt::format(
      "[rank{0}]:[E302 03:22:00.1 ProcessGroupNCCL.cpp:632] [Rank {0}] Watchdog caught collective operation "
      "timeout: "
      "WorkNCCL(SeqNum=90, OpType={1}, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600020 "
      "milliseconds before timing out.\n",
      rank, operation);
}

inline std::string timeouts_of(std::initializer_list<int> ranks) {
  std::string text;
  for (const int rank : ranks) {
    text += timeout_line(rank);
  }
  return text;
}

inline std::string training_steps(int count) {
  std::string text;
  for (int step = 0; step < count; ++step) {
    text += fmt::format("step {}: loss 2.5\n", step);
  }
  return text;
}

}  // namespace topotriage
