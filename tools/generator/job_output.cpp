#include "tools/generator/job_output.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "tools/generator/output.h"

namespace topotriage::generator {
namespace {

constexpr std::array<int, ranks_on_host> buses_of_job_gpus = {0x19, 0x3b, 0x4c, 0x5d, 0x9b, 0xbb, 0xcb, 0xdb};

}  // namespace

std::string JobOutput::host_name(int host) {
  return fmt::format("gpu{:04}", host + 1);
}

std::string JobOutput::address_of(int host) {
  return fmt::format("10.20.{}.{}", host / 250, (host % 250) + 1);
}

std::string JobOutput::clock(int time) {
  return fmt::format("{:02}:{:02}:{:02}", time / 3600, time / 60 % 60, time % 60);
}

std::string JobOutput::nccl_prefix(int rank) const {
  const int process = 4100 + (1000 * attempt_) + (rank % ranks_on_host);
  return fmt::format("{}:{}:{} [{}] ", host_name(rank / ranks_on_host), process, process + 200,
                     rank % ranks_on_host);
}

std::string JobOutput::torch_prefix(int rank, int time, int source_line) const {
  const int skew = rank / ranks_on_host % 2;
  return fmt::format("[rank{}]:[E302 {}.{:09} ProcessGroupNCCL.cpp:{}] ", rank, clock(time + skew),
                     rank * 7919, source_line);
}

void JobOutput::start_ranks(int attempt) {
  attempt_ = attempt;
  const int ranks = style_.hosts * ranks_on_host;
  for (int rank = 0; rank < ranks; ++rank) {
    const int device = rank % ranks_on_host;
    if (device == 0) {
      lines_.push_back({rank, true,
                        "W0302 01:10:00.100000 4090 torch/distributed/run.py:793] Setting OMP_NUM_THREADS "
                        "environment variable for each process to be 1 in default"});
    }
    if (!style_.has_nccl_info) {
      continue;
    }
    const auto info = [&](const std::string& text) {
      lines_.push_back({rank, false, nccl_prefix(rank) + "NCCL INFO " + text});
    };
    const std::string address = address_of(rank / ranks_on_host);
    const std::string communicator = fmt::format(
        "ncclCommInitRank comm 0x55d0{:08x} rank {} nranks {} cudaDev {} nvmlDev {} busId {:x}000 commId "
        "0x5eed",
        random_() % 0x100000000, rank, ranks, device, device, buses_of_job_gpus.at(device));
    info(fmt::format("Bootstrap : Using eth0:{}<0>", address));
    info("NET/Plugin: Could not find: libnccl-net.so. Using internal network plugin.");
    info(fmt::format("NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0:{}<0>", address));
    info("Using network IB");
    info(communicator + " - Init START");
    for (int channel = 0; channel < style_.channels; ++channel) {
      info(fmt::format("Channel {:02}/0 : {}[{}] -> {}[{}] {}", channel, rank, device, (rank + 1) % ranks,
                       (device + 1) % ranks_on_host,
                       device + 1 == ranks_on_host ? "[send] via NET/IB/1/GDRDMA" : "via P2P/CUMEM"));
    }
    info(communicator + " - Init COMPLETE");
  }
  mix_hosts();
}

void JobOutput::train(int first_step, int steps, int time) {
  for (int step = first_step; step < first_step + steps; ++step) {
    rank_says(0, fmt::format("[{} {}] iteration {}/90000 | lm loss: 2.{:04} | number of nan iterations: 0",
                             collection_day, clock(time), step, random_() % 10000));
  }
  mixed_ = lines_.size();
}

void JobOutput::rank_says(int rank, std::string_view text) {
  lines_.push_back({rank, false, std::string(text)});
}

void JobOutput::nccl_warning(int rank, int time, std::string_view text) {
  if (style_.has_nccl_info) {
    rank_says(rank, fmt::format("[{} {}] {}transport/net_ib.cc:2244 NCCL WARN {}", collection_day,
                                clock(time), nccl_prefix(rank), text));
  } else {
    exception(rank,
              "torch.distributed.DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:3699, remote process "
              "exited or there was a network error, NCCL version 2.26.2");
    lines_.push_back({rank, true, fmt::format("[rank{}]: {}", rank, text)});
  }
}

void JobOutput::exception(int rank, std::string_view text) {
  for (const std::string_view line :
       {std::string_view("Traceback (most recent call last):"),
        std::string_view(R"(  File "/home/alex/llm/train.py", line 212, in step)"), text}) {
    lines_.push_back({rank, true, fmt::format("[rank{}]: {}", rank, line)});
  }
}

void JobOutput::watchdog_timeout(int rank, int time, int sequence) {
  const std::string timeout = fmt::format(
      "[Rank {}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum={}, OpType=ALLREDUCE, "
      "NumelIn=4096, NumelOut=4096, "
      "Timeout(ms)=600000) ran for 6000{:02} milliseconds before timing out.",
      rank, sequence, random_() % 100);
  const std::string group = fmt::format("[PG ID 0 PG GUID 0(default_pg) Rank {}] ", rank);
  const auto log = [&](int source_line, const std::string& text) {
    lines_.push_back({rank, true, torch_prefix(rank, time, source_line) + text});
  };
  log(632, timeout);
  log(2271, fmt::format("{} failure detected by watchdog at work sequence id: {} PG status: last enqueued "
                        "work: {}, last completed work: {}",
                        group, sequence, sequence + (random_() % 3), sequence - 1));
  if (style_.channels == 1) {
    return;
  }
  log(698,
      fmt::format("[Rank {}] To avoid data inconsistency, we are taking the entire process down.", rank));
  log(1899, group + "Process group watchdog thread terminated with exception: " + timeout);
  for (int frame = 0; frame < 6; ++frame) {
    lines_.push_back(
        {rank, true,
         fmt::format("frame #{}: c10d::ProcessGroupNCCL::watchdogHandler() + 0x{:x} (0x7f{:010x} in "
                     "/opt/venv/lib/python3.12/site-packages/torch/lib/libtorch_cuda.so)",
                     frame, 0x1b0 * (frame + 1), random_() % 0x10000000000)});
  }
}

void JobOutput::dump_signal(int rank, int time, int enqueued, int completed) {
  lines_.push_back(
      {rank, true,
       torch_prefix(rank, time, 1746) +
           fmt::format(
               "[PG ID 0 PG GUID 0(default_pg) Rank {}] Received a dump signal due to a collective timeout "
               "from  rank 1 and we will try our "
               "best to dump the debug info. Last enqueued NCCL work: {}, last completed NCCL work: {}.",
               rank, enqueued, completed)});
}

void JobOutput::torchrun_summary(int rank, int time, int exit_code) {
  const int local_rank = rank % ranks_on_host;
  for (const std::string& text :
       {fmt::format("E0302 {}.500000 4090 torch/distributed/elastic/multiprocessing/api.py:869] failed "
                    "(exitcode: {}) local_rank: {} (pid: {}) of binary: /opt/venv/bin/python",
                    clock(time), exit_code, local_rank, 4100 + local_rank),
        std::string("torch.distributed.elastic.multiprocessing.errors.ChildFailedError:"),
        std::string("Root Cause (first observed failure):"),
        fmt::format("[0]:\n  time      : {}_{}\n  host      : {}.cluster.example\n  rank      : {} "
                    "(local_rank: {})\n  exitcode  : {} (pid: {})",
                    collection_day, clock(time), host_name(rank / ranks_on_host), rank, local_rank, exit_code,
                    4100 + local_rank)}) {
    lines_.push_back({rank, true, text});
  }
}

void JobOutput::launcher(std::string text) {
  lines_.push_back({-1, true, std::move(text)});
  mixed_ = lines_.size();
}

void JobOutput::mix_hosts() {
  std::map<int, std::vector<Printed>> by_host;
  std::vector<int> turns;
  for (size_t i = lines_.size(); i-- > mixed_;) {
    turns.push_back(lines_[i].rank / ranks_on_host);
    by_host[turns.back()].push_back(std::move(lines_[i]));
  }
  for (size_t i = turns.size(); i > 1; --i) {  // std::shuffle differs between libraries
    std::swap(turns[i - 1], turns[random_() % i]);
  }
  for (const int host : turns) {
    lines_[mixed_++] = std::move(by_host[host].back());
    by_host[host].pop_back();
  }
}

std::string JobOutput::file_of(const Printed& line) const {
  if (line.rank >= 0 && style_.layout == "by-host") {
    return fmt::format("train-4711-{}.out", host_name(line.rank / ranks_on_host));
  }
  if (line.rank >= 0 && style_.layout == "by-rank") {
    return fmt::format("rank{}.log", line.rank);
  }
  return line.is_error && style_.layout == "two-streams" ? "slurm-4711.err" : "slurm-4711.out";
}

Files JobOutput::files() const {
  Files files;
  for (const Printed& line : lines_) {
    std::string& file = files[file_of(line)];
    const std::string label =
        style_.has_task_labels && line.rank >= 0 ? fmt::format("{:4}: ", line.rank / ranks_on_host) : "";
    file += label;
    for (const char c : line.text) {
      file += c;
      file += c == '\n' ? label : "";
    }
    file += '\n';
  }
  return files;
}

}  // namespace topotriage::generator
