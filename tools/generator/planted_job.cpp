#include "tools/generator/planted_job.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <fmt/format.h>

#include "tools/generator/job_output.h"
#include "tools/generator/output.h"

namespace topotriage::generator {
namespace {

constexpr int time_of_fault = (3 * 3600) + (12 * 60);
constexpr int time_of_timeout = time_of_fault + 600;
constexpr int stuck_collective = 81200;
constexpr auto job_layouts =
    std::to_array<std::string_view>({"one-file", "two-streams", "by-host", "by-rank"});

class JobPlanter {
 public:
  struct Cause {
    std::string_view name;
    std::string_view code;
    void (JobPlanter::*plant)();
  };

  static const std::vector<Cause>& causes() {
    static const std::vector<Cause> all = {
        {"none", "", &JobPlanter::finish},
        {"restart", "gpu-memory-uncorrectable", &JobPlanter::restart},
        {"ecc", "gpu-memory-uncorrectable", &JobPlanter::ecc_error},
        {"xid-79", "gpu-off-bus", &JobPlanter::gpu_off_bus},
        {"port-error", "nic-port-down", &JobPlanter::port_error},
        {"bad-link", "rdma-retry-exceeded", &JobPlanter::bad_link},
        {"host-oom", "host-out-of-memory", &JobPlanter::host_out_of_memory},
        {"gpu-oom", "job-out-of-memory", &JobPlanter::gpu_out_of_memory},
        {"segfault", "job-rank-died", &JobPlanter::segfault},
        {"exception", "job-rank-died", &JobPlanter::exception_on_one_rank},
        {"bug", "job-rank-died", &JobPlanter::exception_on_all_ranks},
        {"late-rank", "job-collective-timeout", &JobPlanter::late_rank},
        {"stuck", "job-collective-timeout", &JobPlanter::stuck_network},
        {"node-failure", "job-node-failed", &JobPlanter::node_failure},
        {"time-limit", "job-ended-by-scheduler", &JobPlanter::time_limit},
    };
    return all;
  }

  explicit JobPlanter(const JobPlan& plan) : plan_(plan), random_(plan.seed) {}

  PlantedJob plant() {
    const std::string_view name = plan_.cause.empty() ? causes()[pick(causes().size())].name : plan_.cause;
    const auto cause = std::ranges::find(causes(), name, &Cause::name);
    if (cause == causes().end() || std::ranges::count(job_layouts, style_.layout) == 0 || style_.hosts < 2) {
      throw std::runtime_error("unknown cause or layout, or fewer than two hosts; see --help");
    }
    job_ = {.cause = std::string(name),
            .code = std::string(cause->code),
            .culprit = JobOutput::host_name(host_),
            .address = JobOutput::address_of(host_),
            .is_culprit_shown = style_.has_nccl_info};
    out_.start_ranks(0);
    out_.train(1, plan_.steps, time_of_fault - 3600);
    if (!job_.code.empty() && style_.has_nccl_info && pick(2) == 0) {  // a decoy, an hour earlier
      out_.nccl_warning(other_host_ * ranks_on_host, time_of_fault - 3500,
                        "NET/IB : mlx5_1:1 Got async event : port error");
    }
    out_.train(plan_.steps + 1, plan_.steps, time_of_fault - 5);
    (this->*cause->plant)();
    job_.files.merge(out_.files());
    return std::move(job_);
  }

 private:
  int pick(size_t count) { return static_cast<int>(random_() % count); }

  JobOutput::Style choose_style() {
    const int smallest = 2 << pick(10);
    const int hosts = plan_.hosts.value_or(smallest + pick(smallest + 1));
    const std::string_view layout = job_layouts.at(pick(hosts <= 16 ? 4 : 3));
    const bool has_nccl_info = pick(4) > 0;
    return {.hosts = hosts,
            .layout = plan_.layout.empty() ? std::string(layout) : plan_.layout,
            .has_nccl_info = plan_.has_nccl_info.value_or(has_nccl_info),
            .has_task_labels = pick(2) == 0,
            .channels = plan_.channels};
  }

  void blame_no_host() {
    job_.culprit.clear();
    job_.address.clear();
    job_.is_culprit_shown = false;
  }

  void srun_reports(int host, std::string_view status) {
    out_.launcher(fmt::format("srun: error: {}: task {}: {}", JobOutput::host_name(host), host, status));
  }

  void slurm_cancels(int time, std::string_view reason) {
    out_.launcher(fmt::format("slurmstepd: error: *** JOB 4711 ON {} CANCELLED AT {}T{} {} ***",
                              JobOutput::host_name(0), collection_day, JobOutput::clock(time), reason));
  }

  // Every host's torchrun calls its own first victim the root cause.
  void time_out(int first_absent, int absent) {
    for (int rank = 0; rank < style_.hosts * ranks_on_host; ++rank) {
      if (rank < first_absent || rank >= first_absent + absent) {
        out_.watchdog_timeout(rank, time_of_timeout, stuck_collective);
      }
    }
    out_.mix_hosts();
    for (int host = 0; host < style_.hosts; ++host) {
      const int victim =
          (host * ranks_on_host) + (host == host_ ? (rank_ + 1) % ranks_on_host : pick(ranks_on_host));
      if (host != host_ || absent < ranks_on_host) {
        out_.torchrun_summary(victim, time_of_timeout + 60 + pick(3), -6);
      }
    }
    out_.mix_hosts();
    for (int host = 0; host < style_.hosts; ++host) {
      srun_reports((host + other_host_) % style_.hosts, "Exited with exit code 1");
    }
  }

  void others_time_out() { time_out(host_ * ranks_on_host, ranks_on_host); }

  // The neighbours' complaints are printed before their cause.
  void neighbours_lose_host(int time, std::string_view before_peer, std::string_view after_peer) {
    for (const int step : {1, style_.hosts - 1}) {
      out_.nccl_warning((host_ + step) % style_.hosts * ranks_on_host, time,
                        fmt::format("{} {}<40113>{}", before_peer, JobOutput::address_of(host_), after_peer));
    }
  }

  void die(std::string_view exception, int exit_code) {
    neighbours_lose_host(time_of_fault + 1, "socketProgress: Connection closed by remote peer", "");
    if (!exception.empty()) {
      out_.exception(rank_, exception);
    }
    out_.torchrun_summary(rank_, time_of_fault + 2, exit_code);
    out_.mix_hosts();
    job_.is_culprit_shown = true;
  }

  void retries_run_out() {
    neighbours_lose_host(time_of_fault + 30, "NET/IB: Got completion from peer",
                         " with status=12 opcode=0 len=0 vendor err 129 (Recv) hca mlx5_1");
  }

  void add_kernel_log(int host, std::string_view day, int time, std::string_view message) {
    job_.files[fmt::format("kern-{}.log", JobOutput::host_name(host))] += fmt::format(
        "{}T{}+0000 {} kernel: {}\n", day, JobOutput::clock(time), JobOutput::host_name(host), message);
  }

  // An error of last week, and the clean-up when the job is killed.
  void add_kernel_decoys() {
    add_kernel_log(
        other_host_, "2026-02-23", time_of_fault,
        "NVRM: Xid (PCI:0000:3b:00): 94, pid=812, name=python, Contained: SM (0x1). RST: No, D-RST: No");
    add_kernel_log(other_host_, collection_day, time_of_timeout + 60,
                   "NVRM: Xid (PCI:0000:19:00): 45, pid=4100, name=python, Ch 00000008");
  }

  void finish() {
    out_.rank_says(0, "Training completed.");
    blame_no_host();
  }

  void restart() {
    die("RuntimeError: CUDA error: uncorrectable ECC error encountered", 1);
    srun_reports(host_, "Exited with exit code 1");
    out_.start_ranks(1);
    out_.train(1, plan_.steps, time_of_fault + 900);
    out_.rank_says(0, "Training completed.");
  }

  void ecc_error() {
    die("RuntimeError: CUDA error: uncorrectable ECC error encountered", 1);
    others_time_out();
  }

  void gpu_off_bus() {
    add_kernel_decoys();
    add_kernel_log(host_, collection_day, time_of_fault,
                   "NVRM: Xid (PCI:0000:9b:00): 79, pid=4104, name=python, GPU has fallen off the bus.");
    time_out(0, 0);
    job_.is_culprit_shown = true;
  }

  void port_error() {
    retries_run_out();
    for (int rank = host_ * ranks_on_host; rank < (host_ + 1) * ranks_on_host; ++rank) {
      out_.nccl_warning(rank, time_of_fault, "NET/IB : mlx5_1:1 Got async event : port error");
    }
    time_out(0, 0);
  }

  void bad_link() {
    retries_run_out();
    time_out(0, 0);
    job_.is_culprit_shown &= style_.hosts > 2;
  }

  void host_out_of_memory() {
    die("", -9);
    srun_reports(host_, "Out Of Memory");
    out_.launcher("srun: Terminating StepId=4711.0");
    srun_reports(other_host_, "Killed");
    out_.launcher(
        "slurmstepd: error: Detected 1 oom_kill event in StepId=4711.0. Some of the step tasks have been OOM "
        "Killed.");
  }

  void gpu_out_of_memory() {
    die("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.", 1);
    others_time_out();
  }

  void segfault() {
    die("", -11);
    others_time_out();
  }

  void exception_on_one_rank() {
    die("OSError: [Errno 5] Input/output error: '/data/alex/shard-0412.bin'", 1);
    others_time_out();
  }

  void exception_on_all_ranks() {
    for (int rank = 0; rank < style_.hosts * ranks_on_host; ++rank) {
      out_.exception(rank, "KeyError: 'labels'");
    }
    out_.torchrun_summary(rank_, time_of_fault, 1);
    out_.mix_hosts();
    srun_reports(host_, "Exited with exit code 1");
    blame_no_host();
  }

  void late_rank() {
    out_.dump_signal(rank_, time_of_timeout, stuck_collective - 1, stuck_collective - 1);
    time_out(rank_, 1);
  }

  void stuck_network() {
    add_kernel_decoys();
    time_out(0, 0);
    job_.is_culprit_shown = false;
  }

  void node_failure() {
    out_.launcher("srun: error: Node failure on " + JobOutput::host_name(host_));
    slurm_cancels(time_of_fault + 300, "DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS");
    job_.is_culprit_shown = true;
  }

  void time_limit() {
    slurm_cancels(time_of_fault, "DUE TO TIME LIMIT");
    neighbours_lose_host(time_of_fault + 1, "socketProgress: Connection closed by remote peer", "");
    srun_reports(host_, "Killed");
    blame_no_host();
  }

  const JobPlan& plan_;
  std::mt19937_64 random_;
  const JobOutput::Style style_ = choose_style();
  const int host_ = pick(std::max(style_.hosts, 1));
  const int other_host_ = (host_ + 1 + pick(std::max(style_.hosts - 1, 1))) % std::max(style_.hosts, 1);
  const int rank_ = (host_ * ranks_on_host) + pick(ranks_on_host);
  JobOutput out_{style_, random_};
  PlantedJob job_;
};

}  // namespace

std::vector<std::string_view> job_causes() {
  std::vector<std::string_view> names;
  for (const JobPlanter::Cause& cause : JobPlanter::causes()) {
    names.push_back(cause.name);
  }
  return names;
}

PlantedJob plant_job(const JobPlan& plan) {
  return JobPlanter(plan).plant();
}

}  // namespace topotriage::generator
