// nccl-tests' tables. The average that it prints is over all sizes, and is never judged.
#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/model/tables/gpu_models.h"
#include "analyzer/rules/job/job_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

using BenchmarkRow = BenchmarkRun::Row;

constexpr uint64_t size_at_peak = uint64_t{1} << 30;

struct UsualBandwidth {
  std::string_view gpu;   // in the product's name
  double all_reduce = 0;  // bus bandwidth in GB/s of eight SXM modules, without NVLS
};

// From vendors' health checks and NCCL's maintainers. B200's is the least that reports give.
constexpr auto usual_bandwidths = std::to_array<UsualBandwidth>(
    {{"V100", 120}, {"A100", 235}, {"H100", 370}, {"H200", 370}, {"H800", 160}, {"B200", 680}});

std::string size_in_words(uint64_t bytes) {
  return bytes >= size_at_peak ? fmt::format("{:.3g} GiB", static_cast<double>(bytes) / size_at_peak)
                               : fmt::format("{} MiB", bytes >> 20);
}

// The row with the best bus bandwidth among sizes in [from, to); null if there is none.
const BenchmarkRow* best_benchmark_row(const BenchmarkRun& run, uint64_t from, uint64_t to = UINT64_MAX) {
  const BenchmarkRow* best = nullptr;
  for (const BenchmarkRow& row : run.rows) {
    if (row.bytes >= from && row.bytes < to && (best == nullptr || row.bus_bandwidth > best->bus_bandwidth)) {
      best = &row;
    }
  }
  return best;
}

// For an all-reduce of n ranks, bus bandwidth is 2(n-1)/n of the algorithm's; no other collective is above 1.
bool is_all_reduce_of(int ranks, const BenchmarkRow& row) {
  constexpr double rounding = 0.03;
  return row.algorithm_bandwidth > 0 &&
         std::abs((row.bus_bandwidth / row.algorithm_bandwidth) - (2.0 * (ranks - 1) / ranks)) < rounding;
}

std::optional<double> usual_bandwidth_in_host(const BenchmarkRun& run, const BenchmarkRow& peak) {
  const GpuModel* model = gpu_model_of_name(run.gpu_name);
  const auto usual = std::ranges::find_if(
      usual_bandwidths, [&](const UsualBandwidth& row) { return contains(run.gpu_name, row.gpu); });
  const bool is_on_board =
      model != nullptr && (model->mount == GpuMount::board || model->mount == GpuMount::managed_board ||
                           model->mount == GpuMount::mesh);
  return is_on_board && usual != usual_bandwidths.end() && run.ranks == 8 && run.ranks_listed == 8 &&
                 run.hosts.size() == 1 && is_all_reduce_of(8, peak)
             ? std::optional(usual->all_reduce)
             : std::nullopt;
}

// The speed of the adapters is not shown, so this is what the slowest in use, of 100 Gb/s, would give.
std::optional<double> least_bandwidth_between_hosts(const BenchmarkRun& run, const Job& job) {
  constexpr double of_one_adapter = 12;
  const GpuModel* model = gpu_model_of_name(run.gpu_name);
  if (run.hosts.size() < 2 || model == nullptr || !model->is_module()) {
    return std::nullopt;
  }
  size_t adapters = run.ranks / run.hosts.size();
  for (const auto& [name, host] : job.nccl) {
    adapters = std::min(adapters, host.adapters ? host.adapters->value.size() : 0);
  }
  return job.nccl.empty() || adapters == 0 ? std::nullopt
                                           : std::optional(of_one_adapter * static_cast<double>(adapters));
}

FindingBuilder add_benchmark_finding(Code code, const BenchmarkRun& run, const Rulebook& rulebook,
                                     JobFindings& findings) {
  const FindingBuilder builder = add_job_finding(*rulebook.find_code(code), findings);
  if (run.hosts.size() == 1 && run.ranks == run.ranks_listed && !names_no_host(*run.hosts.begin())) {
    const HostName& host = *run.hosts.begin();
    findings.back().finding.host = host;
    findings.back().culprit = {.host = host, .suspects = {host}};
  }
  return builder;
}

void find_wrong_values(const BenchmarkRun& run, const Rulebook& rulebook, JobFindings& findings) {
  const auto wrong =
      std::ranges::find_if(run.rows, [](const BenchmarkRow& row) { return row.wrong_values > 0; });
  const bool has_failed = run.values_out_of_bounds && run.values_out_of_bounds->value > 0;
  if (wrong == run.rows.end() && !has_failed) {
    return;
  }
  const FindingBuilder finding = add_benchmark_finding(code::data_corruption, run, rulebook, findings);
  finding.say("nccl-tests got wrong values back: data is corrupted between GPUs.");
  if (wrong != run.rows.end()) {
    finding.say("The first size with any is {} bytes, with {} wrong.", wrong->bytes, wrong->wrong_values)
        .cite(wrong->evidence);
  }
  if (has_failed) {
    finding.cite(run.values_out_of_bounds->evidence);
  }
}

// True if the run was held to a figure.
bool judge_bandwidth(const BenchmarkRun& run, const Job& job, const Rulebook& rulebook,
                     JobFindings& findings) {
  constexpr double least_share = 0.7;
  const BenchmarkRow* peak = best_benchmark_row(run, size_at_peak);
  const std::optional<double> usual = peak == nullptr ? std::nullopt : usual_bandwidth_in_host(run, *peak);
  const std::optional<double> least =
      peak == nullptr ? std::nullopt : least_bandwidth_between_hosts(run, job);
  if (usual && peak->bus_bandwidth < least_share * *usual) {
    add_benchmark_finding(code::bandwidth_low, run, rulebook, findings)
        .mark(event::collectives_slow)
        .say(
            "An all-reduce on eight {} peaks at {:.0f} GB/s of bus bandwidth; a healthy host gives {:.0f} or "
            "more.",
            run.gpu_name, peak->bus_bandwidth, *usual)
        .advise(Action::collect_more,
                "Send the host's bundle. An inactive NVLink, a throttled GPU or P2P that is off each set the "
                "pace for all eight.")
        .cite(peak->evidence);
    return true;
  }
  if (least && peak->bus_bandwidth < *least / 2) {
    add_benchmark_finding(code::bandwidth_low, run, rulebook, findings)
        .mark(event::collectives_slow)
        .say(
            "Bus bandwidth across {} hosts peaks at {:.1f} GB/s; their adapters would give {:.0f} even at "
            "100 Gb/s each.",
            run.hosts.size(), peak->bus_bandwidth, *least)
        .cite(peak->evidence);
    return true;
  }
  // The two largest sizes, so that one noisy row raises no alarm.
  const uint64_t largest = run.rows.empty() ? 0 : std::ranges::max(run.rows, {}, &BenchmarkRow::bytes).bytes;
  const BenchmarkRow* large = best_benchmark_row(run, largest / 2);
  const BenchmarkRow* smaller = best_benchmark_row(run, 16 << 20, largest / 2);
  if (large != nullptr && smaller != nullptr && large->bus_bandwidth < smaller->bus_bandwidth / 2) {
    add_benchmark_finding(code::bandwidth_low, run, rulebook, findings)
        .mark(event::collectives_slow)
        .say(
            "Bus bandwidth falls from {:.1f} GB/s at {} to {:.1f} at {}. That points to packet loss or "
            "congestion.",
            smaller->bus_bandwidth, size_in_words(smaller->bytes), large->bus_bandwidth,
            size_in_words(large->bytes))
        .blame(run.hosts.size() == 1 ? Blames::unknown : Blames::network)
        .cite(smaller->evidence)
        .cite(large->evidence);
    return true;
  }
  return usual.has_value();
}

}  // namespace

bool find_benchmark_faults(const Job& job, const Rulebook& rulebook, JobFindings& findings) {
  bool is_judged = false;
  const size_t first = findings.size();
  for (const BenchmarkRun& run : job.benchmarks) {
    JobFindings of_run;
    find_wrong_values(run, rulebook, of_run);
    is_judged |= judge_bandwidth(run, job, rulebook, of_run);
    for (JobFinding& made : of_run) {
      const bool is_repeat = std::any_of(
          findings.begin() + static_cast<ptrdiff_t>(first), findings.end(), [&](const JobFinding& other) {
            return other.finding.code == made.finding.code && other.finding.host == made.finding.host;
          });
      if (!is_repeat) {
        findings.push_back(std::move(made));
      }
    }
  }
  return is_judged;
}

}  // namespace topotriage
