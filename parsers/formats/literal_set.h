#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace topotriage {

// Searches for many literals at once, several times faster than RE2::Set: four bytes at each position are
// hashed into a small table, and only a hit there is compared in full.
class LiteralSet {
 public:
  struct Hit {
    size_t literal = 0;  // its position in the constructor's list
    size_t resume = 0;   // pass it to find() for the next hit
  };

  // Each literal has four bytes or more, and outlives the set.
  explicit LiteralSet(const std::vector<std::string_view>& literals);

  std::optional<Hit> find(std::string_view text, size_t from = 0) const;

 private:
  struct Entry {
    std::string_view literal;
    size_t position = 0;
    size_t anchor = 0;  // where its four hashed bytes start
  };

  std::vector<uint16_t> bucket_of_hash_;  // 0 means that no literal has this hash
  std::vector<std::vector<Entry>> buckets_;
};

}  // namespace topotriage
