#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tools/generator/generate.h"

namespace topotriage::generator {

inline constexpr int ranks_on_host = 8;

// What the ranks and launchers of a job under srun and torchrun print. Times are seconds since midnight.
class JobOutput {
 public:
  struct Style {
    int hosts = 2;
    std::string layout;
    bool has_nccl_info = true;
    bool has_task_labels = false;
    int channels = 1;
  };

  JobOutput(Style style, std::mt19937_64& random) : style_(std::move(style)), random_(random) {}

  static std::string host_name(int host);
  static std::string address_of(int host);
  static std::string clock(int time);

  void start_ranks(int attempt);
  void train(int first_step, int steps, int time);

  void nccl_warning(int rank, int time, std::string_view text);
  void exception(int rank, std::string_view text);
  void watchdog_timeout(int rank, int time, int sequence);
  void dump_signal(int rank, int time, int enqueued, int completed);
  void torchrun_summary(int rank, int time, int exit_code);
  void launcher(std::string text);
  void rank_says(int rank, std::string_view text);

  // Buffers and forwarding mix the hosts' lines since the last call. Each host's own stay in order.
  void mix_hosts();

  Files files() const;

 private:
  struct Printed {
    int rank = -1;  // none for srun
    bool is_error = false;
    std::string text;
  };

  std::string nccl_prefix(int rank) const;
  std::string torch_prefix(int rank, int time, int source_line) const;
  std::string file_of(const Printed& line) const;

  Style style_;
  std::mt19937_64& random_;
  std::vector<Printed> lines_;
  size_t mixed_ = 0;
  int attempt_ = 0;
};

}  // namespace topotriage::generator
