#pragma once

#include <cstdint>
#include <vector>

namespace topotriage {

// Parsers count the lines of a text as it is once unwrapped, where one line of JSON may have become hundreds.
// This leads from that count back to the line of the file.
class LineNumbers {
 public:
  // For each position in turn.
  void add(uint64_t position, uint64_t line_in_file);

  // For all the rest.
  void count_on_from(uint64_t position, uint64_t line_in_file);

  uint64_t in_file(uint64_t position) const;

  bool is_unchanged() const { return runs_.empty(); }

 private:
  struct Run {
    uint64_t position = 0;
    uint64_t line_in_file = 0;
    int step = 1;  // 0 in a line that was split, -1 in lines that were turned round
  };

  std::vector<Run> runs_;
};

}  // namespace topotriage
