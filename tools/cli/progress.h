#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace topotriage {

// One line on standard error that shows how far long work has come. It appears only on a terminal and only
// after a second, and is wiped at the end. Any thread may call show().
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(const std::string& status);

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  Clock::time_point next_update_ = Clock::now() + std::chrono::seconds(1);
  bool is_shown_ = false;
};

}  // namespace topotriage
