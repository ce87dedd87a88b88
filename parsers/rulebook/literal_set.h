#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace topotriage {

// Searches for many literals at once, several times faster than RE2::Set. Six bytes at every other position
// are hashed into a sparse table of bits, and only a hit there is looked up and compared in full.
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
    uint64_t bytes = 0;  // the five that are hashed
    std::string_view literal;
    uint32_t position = 0;
    uint16_t anchor = 0;  // where those five start
    uint16_t next = 0;    // in its chain; 0 ends it
  };

  void find_at(std::string_view text, size_t at, uint64_t bytes, std::vector<size_t>& found) const;

  std::vector<uint64_t> bits_;
  std::vector<uint16_t> chains_;
  std::vector<Entry> entries_;
};

}  // namespace topotriage
