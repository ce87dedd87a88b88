// A log from `journalctl -r`, `tac` or a log viewer. Read as it stands, each step back would be a reboot, and
// a message of several lines would end before it starts.
#include <algorithm>

#include "parsers/bundle/wrappers/wrappers.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/journal_json.h"
#include "parsers/formats/log/log_prefix.h"

namespace topotriage {
namespace {

using BatchLines = std::vector<BatchLine>;

bool starts_log_entry(std::string_view line) {
  return starts_with_time_stamp(trim_left(line)) || line.starts_with("-- ") || is_journal_json(line);
}

// The journal indents the later lines of a message, and leaves them below the first.
bool continues_log_entry(std::string_view line) {
  return line.starts_with("    ") && !starts_log_entry(line);
}

Moment moment_of_entry(std::string_view line) {
  return is_journal_json(line) ? split_log_prefix(journal_json_as_text(line).value_or("")).when
                               : split_log_prefix(line).when;
}

// Positive if `next` is later, zero if that cannot be told.
double time_step(const Moment& last, const Moment& next) {
  const double on_the_wall = wall_seconds_between(last, next).value_or(0);
  return on_the_wall != 0 ? on_the_wall : seconds_between(last, next).value_or(0);
}

// A few steps back are reboots, or pieces that were pasted in another order.
bool is_newest_first(const BatchLines& lines, size_t first, size_t end) {
  constexpr int fewest_steps_back = 3;
  constexpr int steps_back_for_each_forward = 8;
  constexpr int enough_steps = 40;
  int back = 0;
  int forward = 0;
  Moment last;
  for (size_t index = first; index < end && back + steps_back_for_each_forward * forward < enough_steps;
       ++index) {
    const Moment next = moment_of_entry(lines[index].text);
    const double step = time_step(last, next);
    back += step < 0 ? 1 : 0;
    forward += step > 0 ? 1 : 0;
    last = next.has_clock() ? next : last;
  }
  return back >= fewest_steps_back && back > steps_back_for_each_forward * forward;
}

void reverse_entries(BatchLines::iterator first, BatchLines::iterator end) {
  std::reverse(first, end);
  while (first != end) {
    const auto start =
        std::find_if(first, end, [](const BatchLine& line) { return !continues_log_entry(line.text); });
    const auto next = start == end ? end : start + 1;
    std::reverse(first, next);
    first = next;
  }
}

}  // namespace

bool put_oldest_first(LineBatch& batch) {
  const BatchLines& lines = batch.lines();
  BatchLines ordered;  // made at the first change
  bool reaches_end = false;
  for (size_t first = 0; first < lines.size(); ++first) {
    if (!starts_log_entry(lines[first].text)) {
      continue;
    }
    size_t end = first + 1;
    while (end < lines.size() &&
           (starts_log_entry(lines[end].text) || continues_log_entry(lines[end].text))) {
      ++end;
    }
    if (end - first > 2 && is_newest_first(lines, first, end)) {
      if (ordered.empty()) {
        ordered = lines;
      }
      reverse_entries(ordered.begin() + static_cast<ptrdiff_t>(first),
                      ordered.begin() + static_cast<ptrdiff_t>(end));
      reaches_end = end == lines.size();
    }
    first = end;
  }
  if (!ordered.empty()) {
    batch.replace_all(std::move(ordered));
  }
  return reaches_end;
}

}  // namespace topotriage
