#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace topotriage {

// Searches for many literals at once, several times faster than RE2::Set. Four bytes at every few positions
// are hashed into a small table, and only a hit there is compared in full. The shortest literal sets the
// step: 1 for four bytes, up to 4 for seven.
class LiteralSet {
 public:
  // Each literal has four bytes or more, and outlives the set.
  explicit LiteralSet(const std::vector<std::string_view>& literals);

  // Appends the position, in the constructor's list, of each literal that `text` holds.
  void find_all(std::string_view text, std::vector<size_t>& found) const;

  // The position of one of them.
  std::optional<size_t> find_any(std::string_view text) const;

 private:
  // Calls `on_hit` with each position until it returns false.
  template <typename OnHit>
  void search(std::string_view text, OnHit on_hit) const;

  struct Entry {
    std::string_view literal;
    size_t position = 0;
    size_t anchor = 0;  // where its four hashed bytes start
  };

  size_t step_ = 4;
  std::vector<uint16_t> bucket_of_hash_;  // 0 means that no literal has this hash
  std::vector<std::vector<Entry>> buckets_;
};

}  // namespace topotriage
