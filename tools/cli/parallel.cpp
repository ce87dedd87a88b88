#include "tools/cli/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include <fmt/format.h>
#include <sched.h>

#include "tools/cli/progress.h"

namespace topotriage {

void run_in_parallel(size_t count, std::string_view noun, const std::function<void(size_t)>& work) {
  // A scheduler or a container may grant fewer cores than the machine has.
  cpu_set_t allowed;
  const size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;

  Progress progress;
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t item = next++; item < count; item = next++) {
      progress.show(fmt::format("{} of {} {}", item, count, noun));
      work(item);
    }
  };
  std::vector<std::future<void>> workers(std::min(cores, count));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, take_turns);
  }
  for (std::future<void>& worker : workers) {
    worker.get();
  }
}

}  // namespace topotriage
