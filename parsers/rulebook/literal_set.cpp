#include "parsers/rulebook/literal_set.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr size_t hashed_bytes = 4;
constexpr int hash_bits = 16;

uint32_t word_at(const char* bytes) {
  uint32_t word = 0;
  std::memcpy(&word, bytes, hashed_bytes);
  return word;
}

uint32_t hash_of(uint32_t word) {
  return (word * 0x9e3779b1U) >> (32 - hash_bits);
}

// Most near misses differ at one end, which is cheaper to see than to call memcmp.
bool holds_at(std::string_view text, size_t start, std::string_view literal) {
  const size_t last_word = literal.size() - hashed_bytes;
  const char* const bytes = text.data() + start;
  return start + literal.size() <= text.size() && word_at(bytes) == word_at(literal.data()) &&
         word_at(bytes + last_word) == word_at(literal.data() + last_word) &&
         std::memcmp(bytes, literal.data(), literal.size()) == 0;
}

// Logs are mostly common lower-case letters, digits and spaces, so a part with few of them seldom hits.
size_t rarest_window(std::string_view literal, size_t width) {
  const auto is_rare = [](char c) { return !is_digit(c) && !contains(" etaoinsrdlc.:", {&c, 1}); };
  size_t best = 0;
  ptrdiff_t best_rarity = -1;
  for (size_t start = 0; start + width <= literal.size(); ++start) {
    const ptrdiff_t rarity = std::ranges::count_if(literal.substr(start, width), is_rare);
    if (rarity > best_rarity) {
      best = start;
      best_rarity = rarity;
    }
  }
  return best;
}

}  // namespace

LiteralSet::LiteralSet(const std::vector<std::string_view>& literals)
    : bucket_of_hash_(size_t{1} << hash_bits), buckets_(1) {
  for (const std::string_view literal : literals) {
    if (literal.size() < hashed_bytes) {
      throw std::logic_error("cue too short: " + std::string(literal));
    }
    step_ = std::min(step_, literal.size() - hashed_bytes + 1);
  }
  // Wherever a literal lies in the text, the search steps on one of `step_` neighbouring anchors.
  for (size_t position = 0; position < literals.size(); ++position) {
    const std::string_view literal = literals[position];
    const size_t first_anchor = rarest_window(literal, hashed_bytes + step_ - 1);
    for (size_t anchor = first_anchor; anchor < first_anchor + step_; ++anchor) {
      uint16_t& bucket = bucket_of_hash_[hash_of(word_at(&literal[anchor]))];
      if (bucket == 0) {
        bucket = static_cast<uint16_t>(buckets_.size());
        buckets_.emplace_back();
      }
      buckets_[bucket].push_back({literal, position, anchor});
    }
  }
}

template <typename OnHit>
void LiteralSet::search(std::string_view text, OnHit on_hit) const {
  const uint16_t* const bucket_of_hash = bucket_of_hash_.data();
  const size_t step = step_;
  for (size_t at = 0; at + hashed_bytes <= text.size(); at += step) {
    const uint16_t bucket = bucket_of_hash[hash_of(word_at(text.data() + at))];
    if (bucket == 0) [[likely]] {
      continue;
    }
    for (const Entry& entry : buckets_[bucket]) {
      if (at >= entry.anchor && holds_at(text, at - entry.anchor, entry.literal) && !on_hit(entry.position)) {
        return;
      }
    }
  }
}

void LiteralSet::find_all(std::string_view text, std::vector<size_t>& found) const {
  search(text, [&](size_t position) {
    found.push_back(position);
    return true;
  });
}

std::optional<size_t> LiteralSet::find_any(std::string_view text) const {
  std::optional<size_t> found;
  search(text, [&](size_t position) {
    found = position;
    return false;
  });
  return found;
}

}  // namespace topotriage
