#include "parsers/rulebook/literal_set.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <string>

namespace topotriage {
namespace {

static_assert(std::endian::native == std::endian::little, "a shift drops the last of eight bytes");

constexpr size_t window_size = LiteralSet::shortest_literal;
constexpr size_t part_size = 5;
constexpr size_t search_step = window_size - part_size + 1;
constexpr int part_table_bits = 18;
constexpr int window_table_bits = 16;
constexpr int chain_table_bits = 12;

// Eight bytes are quickest to load. The shift drops those past `size`.
uint64_t leading_bytes(const char* bytes, size_t size) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word << (8 * (sizeof(word) - size));
}

// The same, where fewer than eight may be left.
template <size_t size>
[[gnu::always_inline]] inline uint64_t bytes_at(std::string_view text, size_t at) {
  if (at + sizeof(uint64_t) <= text.size()) [[likely]] {
    return leading_bytes(&text[at], size);
  }
  uint64_t word = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < size; ++i) {
    word = (word >> 8) | (uint64_t{static_cast<uint8_t>(text[at + i])} << 56);
  }
  return word;
}

uint64_t hash_of_bytes(uint64_t bytes, int bits) {
  return (bytes * 0x9e3779b97f4a7c15U) >> (64 - bits);
}

void set_bit(std::vector<uint64_t>& table, uint64_t bit) {
  table[bit / 64] |= uint64_t{1} << (bit % 64);
}

bool has_bit(const uint64_t* table, uint64_t bit) {
  return (table[bit / 64] & (uint64_t{1} << (bit % 64))) != 0;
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
    : part_bits_((size_t{1} << part_table_bits) / 64),
      window_bits_((size_t{1} << window_table_bits) / 64),
      chains_(size_t{1} << chain_table_bits),
      entries_(1) {
  entries_.reserve(literals.size() + 1);
  for (const std::string_view literal : literals) {
    if (literal.size() < shortest_literal) {
      throw std::logic_error("cue too short: " + std::string(literal));
    }
    const size_t start = rarest_window(literal);
    // Wherever a window lies in the text, the search steps on one of its three parts.
    for (size_t part = start; part < start + search_step; ++part) {
      set_bit(part_bits_, hash_of_bytes(bytes_at<part_size>(literal, part), part_table_bits));
    }
    const uint64_t window = bytes_at<window_size>(literal, start);
    set_bit(window_bits_, hash_of_bytes(window, window_table_bits));
    uint32_t& chain = chains_[hash_of_bytes(window, chain_table_bits)];
    entries_.push_back({window, literal, static_cast<uint32_t>(start), chain});
    chain = static_cast<uint32_t>(entries_.size() - 1);
  }
}

// Out of line, so that the loop around it keeps all in registers.
[[gnu::noinline]] void LiteralSet::find_around(std::string_view text, size_t part,
                                               std::vector<size_t>& found) const {
  for (size_t start = part + 1 - search_step; start <= part && start + window_size <= text.size(); ++start) {
    const uint64_t window = bytes_at<window_size>(text, start);
    if (!has_bit(window_bits_.data(), hash_of_bytes(window, window_table_bits))) [[likely]] {
      continue;
    }
    for (size_t link = chains_[hash_of_bytes(window, chain_table_bits)]; link != 0;
         link = entries_[link].next) {
      const Entry& entry = entries_[link];
      if (entry.window == window && start >= entry.window_start &&
          text.substr(start - entry.window_start).starts_with(entry.literal)) {
        found.push_back(link - 1);
      }
    }
  }
}

void LiteralSet::find_all(std::string_view text, std::vector<size_t>& found) const {
  const auto may_be_part = [table = part_bits_.data()](uint64_t bytes) {
    return has_bit(table, hash_of_bytes(bytes, part_table_bits));
  };
  const size_t end_of_words = text.size() < sizeof(uint64_t) ? 0 : text.size() - sizeof(uint64_t) + 1;
  size_t at = search_step - 1;
  for (; at < end_of_words; at += search_step) {
    if (may_be_part(leading_bytes(text.data() + at, part_size))) [[unlikely]] {
      find_around(text, at, found);
    }
  }
  if (at + part_size <= text.size() && may_be_part(bytes_at<part_size>(text, at))) {
    find_around(text, at, found);
  }
}

std::optional<size_t> LiteralSet::find_any(std::string_view text) const {
  std::vector<size_t> found;
  find_all(text, found);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace topotriage
