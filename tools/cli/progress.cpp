#include "tools/cli/progress.h"

#include <cstdio>

#include <unistd.h>

namespace topotriage {

Progress::~Progress() {
  if (is_shown_) {
    std::fputs("\r\x1b[K", stderr);
  }
}

void Progress::show(const std::string& status) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (now < next_update_) {
    return;
  }
  next_update_ = now + std::chrono::milliseconds(200);
  if (isatty(STDERR_FILENO) != 0) {
    std::fprintf(stderr, "\r\x1b[Ktopotriage: %s", status.c_str());
    is_shown_ = true;
  }
}

}  // namespace topotriage
