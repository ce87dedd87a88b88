#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace topotriage {

// Searches for many literals at once, several times faster than RE2::Set. Each literal is known by a window
// of seven bytes. Five bytes at every third position of a text are looked up in a sparse table of bits, then
// the windows around a hit, and only what passes both is compared in full.
class LiteralSet {
 public:
  static constexpr size_t shortest_literal = 7;

  // The literals outlive the set.
  explicit LiteralSet(const std::vector<std::string_view>& literals);

  // Appends the position, in the constructor's list, of each literal that `text` holds.
  void find_all(std::string_view text, std::vector<size_t>& found) const;

  // The position of one of them.
  std::optional<size_t> find_any(std::string_view text) const;

 private:
  struct Entry {
    uint64_t window = 0;
    std::string_view literal;
    uint32_t window_start = 0;
    uint32_t next = 0;  // in its chain; 0 ends it
  };

  void find_around(std::string_view text, size_t part, std::vector<size_t>& found) const;

  std::vector<uint64_t> part_bits_;
  std::vector<uint64_t> window_bits_;
  std::vector<uint32_t> chains_;
  std::vector<Entry> entries_;  // one that is not used, and then those of the literals in order
};

}  // namespace topotriage
