#pragma once

#include <string>
#include <string_view>

#include "parsers/bundle/byte_stream.h"

namespace topotriage {

// Cuts a stream into runs of whole lines, without what terminals and editors add: colour codes, CRs, NULs,
// byte-order marks and non-breaking spaces. No line is added or lost, so line numbers hold.
class LineReader {
 public:
  LineReader(ByteStream& bytes, size_t longest_line) : bytes_(bytes), longest_line_(longest_line) {}

  // One or more lines, each ending in a line feed; empty at the end. Valid until the next call.
  std::string_view next_lines();

  // Whether a line was longer than the limit, and lost its end.
  bool has_cut_a_line() const { return has_cut_a_line_; }

 private:
  void refill();
  std::string_view gather_one_line();
  std::string_view clean(std::string_view lines);

  ByteStream& bytes_;
  size_t longest_line_;
  std::string_view block_;
  std::string gathered_;
  std::string cleaned_;
  char line_end_ = '\0';  // chosen at the first block
  bool has_cut_a_line_ = false;
};

}  // namespace topotriage
