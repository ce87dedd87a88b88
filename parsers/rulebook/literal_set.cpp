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

static_assert(std::endian::native == std::endian::little, "a shift drops the last of eight bytes");

constexpr size_t hashed_bytes = 5;
constexpr size_t search_step = LiteralSet::shortest_literal - hashed_bytes + 1;
constexpr int bit_table_bits = 19;
constexpr int chain_table_bits = 12;

// Eight bytes are quickest to load. The shift drops those that are not hashed.
uint64_t hashed_bytes_at(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word << (8 * (sizeof(word) - hashed_bytes));
}

// The same, where fewer than eight may be left.
uint64_t hashed_bytes_near_end(const char* bytes) {
  uint64_t word = 0;
  for (size_t i = 0; i < hashed_bytes; ++i) {
    word = (word >> 8) | (uint64_t{static_cast<uint8_t>(bytes[i])} << 56);
  }
  return word;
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
    // Wherever a literal lies in the text, the search steps on one of three neighbouring anchors.
    const size_t first_anchor = rarest_window(literal);
    for (size_t anchor = first_anchor; anchor < first_anchor + search_step; ++anchor) {
      const uint64_t bytes = hashed_bytes_near_end(&literal[anchor]);
      const uint64_t bit = hash_of_bytes(bytes, bit_table_bits);
      bits_[bit / 64] |= uint64_t{1} << (bit % 64);
      uint16_t& chain = chains_[hash_of_bytes(bytes, chain_table_bits)];
      entries_.push_back({bytes, literal, position, static_cast<uint16_t>(anchor), chain});
      chain = static_cast<uint16_t>(entries_.size() - 1);
    }
  }
}

// Out of line, so that the loop around it keeps all in registers.
[[gnu::noinline]] void LiteralSet::find_at(std::string_view text, size_t at, uint64_t bytes,
                                           std::vector<size_t>& found) const {
  for (size_t link = chains_[hash_of_bytes(bytes, chain_table_bits)]; link != 0; link = entries_[link].next) {
    const Entry& entry = entries_[link];
    const size_t start = at - entry.anchor;
    const size_t end = start + entry.literal.size();
    // Most near misses differ at the end, which is cheaper to see than to call memcmp.
    if (entry.bytes == bytes && at >= entry.anchor && end <= text.size() &&
        text[end - 1] == entry.literal.back() &&
        std::memcmp(&text[start], entry.literal.data(), entry.literal.size()) == 0) {
      found.push_back(entry.position);
    }
  }
}

void LiteralSet::find_all(std::string_view text, std::vector<size_t>& found) const {
  const auto may_hold = [bits = bits_.data()](uint64_t bytes) {
    const uint64_t bit = hash_of_bytes(bytes, bit_table_bits);
    return (bits[bit / 64] >> (bit % 64) & 1) != 0;
  };
  const size_t end_of_words = text.size() < sizeof(uint64_t) ? 0 : text.size() - sizeof(uint64_t) + 1;
  size_t at = 0;
  for (; at < end_of_words; at += search_step) {
    if (const uint64_t bytes = hashed_bytes_at(text.data() + at); may_hold(bytes)) [[unlikely]] {
      find_at(text, at, bytes, found);
    }
  }
  for (; at + hashed_bytes <= text.size(); at += search_step) {
    if (const uint64_t bytes = hashed_bytes_near_end(text.data() + at); may_hold(bytes)) [[unlikely]] {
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
