#include "parsers/rulebook/literal_set.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>

namespace topotriage {
namespace {

static_assert(std::endian::native == std::endian::little, "a shift drops the last two of eight bytes");

constexpr size_t hashed_bytes = 6;
constexpr size_t search_step = LiteralSet::shortest_literal - hashed_bytes + 1;
constexpr int bit_table_bits = 19;
constexpr int chain_table_bits = 12;

// The first six of `available` bytes, of which eight are quickest to load.
template <size_t available>
uint64_t six_bytes_at(const char* bytes) {
  if constexpr (available >= sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof(word));
    return word << 16;
  } else {
    uint32_t first = 0;
    uint16_t second = 0;
    std::memcpy(&first, bytes, sizeof(first));
    std::memcpy(&second, bytes + sizeof(first), sizeof(second));
    return (uint64_t{first} << 16) | (uint64_t{second} << 48);
  }
}

uint64_t hash_of_bytes(uint64_t bytes, int bits) {
  return (bytes * 0x9e3779b97f4a7c15U) >> (64 - bits);
}

// Logs are mostly common lower-case letters, digits and spaces, so a part with few of them seldom hits.
size_t rarest_window(std::string_view literal) {
  static constexpr auto rarity_of = [] {
    std::array<int, 256> table{};
    table.fill(1);
    for (const char common : std::string_view(" etaoinsrdlc.:0123456789")) {
      table[static_cast<uint8_t>(common)] = 0;
    }
    return table;
  }();
  constexpr size_t width = LiteralSet::shortest_literal;
  constexpr size_t furthest_end = 200;
  size_t best = 0;
  int best_rarity = -1;
  int rarity = 0;
  for (size_t end = 1; end <= std::min(literal.size(), furthest_end); ++end) {
    rarity += rarity_of[static_cast<uint8_t>(literal[end - 1])];
    if (end > width) {
      rarity -= rarity_of[static_cast<uint8_t>(literal[end - 1 - width])];
    }
    if (end >= width && rarity > best_rarity) {
      best = end - width;
      best_rarity = rarity;
    }
  }
  return best;
}

}  // namespace

LiteralSet::LiteralSet(const std::vector<std::string_view>& literals)
    : bits_((size_t{1} << bit_table_bits) / 64), chains_(size_t{1} << chain_table_bits), entries_(1) {
  if (literals.size() * search_step >= std::numeric_limits<uint16_t>::max()) {
    throw std::length_error("too many cues");
  }
  entries_.reserve((literals.size() * search_step) + 1);
  for (uint32_t position = 0; position < literals.size(); ++position) {
    const std::string_view literal = literals[position];
    if (literal.size() < shortest_literal) {
      throw std::logic_error("cue too short: " + std::string(literal));
    }
    // Wherever a literal lies in the text, the search steps on one of two neighbouring anchors.
    const size_t first_anchor = rarest_window(literal);
    for (size_t anchor = first_anchor; anchor < first_anchor + search_step; ++anchor) {
      const uint64_t bytes = six_bytes_at<hashed_bytes>(&literal[anchor]);
      const uint64_t bit = hash_of_bytes(bytes, bit_table_bits);
      bits_[bit / 64] |= uint64_t{1} << (bit % 64);
      uint16_t& chain = chains_[hash_of_bytes(bytes, chain_table_bits)];
      entries_.push_back({bytes, literal, position, static_cast<uint16_t>(anchor), chain});
      chain = static_cast<uint16_t>(entries_.size() - 1);
    }
  }
}

inline bool LiteralSet::may_hold(uint64_t bytes) const {
  const uint64_t bit = hash_of_bytes(bytes, bit_table_bits);
  return (bits_[bit / 64] >> (bit % 64) & 1) != 0;
}

// Out of line, so that the loop around it keeps all in registers.
[[gnu::noinline]] void LiteralSet::find_at(std::string_view text, size_t at, uint64_t bytes,
                                           std::vector<size_t>& found) const {
  for (size_t link = chains_[hash_of_bytes(bytes, chain_table_bits)]; link != 0; link = entries_[link].next) {
    const Entry& entry = entries_[link];
    if (entry.bytes == bytes && at >= entry.anchor &&
        text.substr(at - entry.anchor).starts_with(entry.literal)) {
      found.push_back(entry.position);
    }
  }
}

void LiteralSet::find_all(std::string_view text, std::vector<size_t>& found) const {
  constexpr size_t word_size = sizeof(uint64_t);
  size_t at = 0;
#pragma GCC unroll 4
  for (; at + word_size <= text.size(); at += search_step) {
    if (const uint64_t bytes = six_bytes_at<word_size>(text.data() + at); may_hold(bytes)) [[unlikely]] {
      find_at(text, at, bytes, found);
    }
  }
  if (at + hashed_bytes <= text.size()) {
    if (const uint64_t bytes = six_bytes_at<hashed_bytes>(text.data() + at); may_hold(bytes)) {
      find_at(text, at, bytes, found);
    }
  }
}

std::optional<size_t> LiteralSet::find_any(std::string_view text) const {
  std::vector<size_t> found;
  find_all(text, found);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace topotriage
