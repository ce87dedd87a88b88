#include "parsers/facts/line_numbers.h"

#include <algorithm>

namespace topotriage {

void LineNumbers::add(uint64_t position, uint64_t line_in_file) {
  if (in_file(position) == line_in_file) {
    return;
  }
  if (!runs_.empty() && runs_.back().position + 1 == position) {
    const auto step = static_cast<int64_t>(line_in_file - runs_.back().line_in_file);
    if (step == 0 || step == -1) {
      runs_.back().step = static_cast<int>(step);
      return;
    }
  }
  runs_.push_back({position, line_in_file});
}

void LineNumbers::count_on_from(uint64_t position, uint64_t line_in_file) {
  if (!runs_.empty() || position != line_in_file) {
    runs_.push_back({position, line_in_file});
  }
}

uint64_t LineNumbers::in_file(uint64_t position) const {
  const auto next = std::ranges::upper_bound(runs_, position, {}, &Run::position);
  if (next == runs_.begin()) {
    return position;
  }
  const Run& run = *(next - 1);
  return run.line_in_file + static_cast<uint64_t>(run.step * static_cast<int64_t>(position - run.position));
}

}  // namespace topotriage
