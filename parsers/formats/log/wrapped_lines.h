#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "parsers/formats/text_parser.h"

namespace topotriage {

// A terminal or a mail program breaks a long message between words or inside one. This keeps the last two
// lines, and puts them together with the next one in each way that may undo that.
class WrappedLines {
 public:
  struct Joined {
    std::string text;
    uint64_t number = 0;  // of its first line
    size_t first_seam = 0;
    size_t last_seam = 0;
    bool is_inside_word = false;  // at the last seam
  };

  // A line that no earlier one goes on in.
  void start(const Line& line, uint64_t last_number);

  // A line that may go on from the one above. If it is of no interest by itself, it starts no message.
  void add(const Line& line, bool may_start_message);

  void clear() { count_ = 0; }
  bool may_go_on_in(const Line& line) const { return count_ > 0 && last_number_ + 1 == line.number; }

  // Those of fewer lines first.
  std::vector<Joined> joined_with(const Line& rest) const;

 private:
  struct Piece {
    std::string text;
    uint64_t number = 0;
    bool may_start_message = false;
  };

  std::array<Piece, 2> pieces_;
  size_t count_ = 0;
  uint64_t last_number_ = 0;
};

}  // namespace topotriage
