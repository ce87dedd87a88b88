#include "analyzer/model/fabric/imex_domain_id.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/nil_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace topotriage {
namespace {

// One of the 607 words of state in Go's math/rand, with the constant that seeding mixes into it.
struct GoStateWord {
  uint64_t position = 0;
  uint64_t constant = 0;
};

// Each of Go's first three outputs is the sum of two words, and three outputs fill a UUID.
constexpr std::array<std::array<GoStateWord, 2>, 3> go_output_words = {{
    {{{333, 0xBFB2F4D968B759C3}, {606, 0x39A00A3A31C025C6}}},
    {{{332, 0x3B7FC3AD0D1CD36B}, {605, 0x7E57A19B735EF03B}}},
    {{{331, 0xF11BFBB3BA3E0841}, {604, 0x74535A96CC7ADFD7}}},
}};

uint32_t go_seed_of(const std::string& text) {
  constexpr int64_t modulus = std::minstd_rand::modulus;
  constexpr uint32_t seed_in_place_of_zero = 89482311;
  uint64_t hash = 0;
  for (const unsigned char byte : text) {
    hash = 31 * hash + byte;
  }
  const int64_t seed = (static_cast<int64_t>(hash) % modulus + modulus) % modulus;
  return seed == 0 ? seed_in_place_of_zero : static_cast<uint32_t>(seed);
}

// Go fills its state from the generator that C++ calls minstd_rand: 20 terms dropped, then three a word.
uint64_t go_state_value(uint32_t seed, const GoStateWord& word) {
  std::minstd_rand terms(seed);
  terms.discard(20 + 3 * word.position);
  const uint64_t high = terms();
  const uint64_t middle = terms();
  const uint64_t low = terms();
  return (high << 40) ^ (middle << 20) ^ low ^ word.constant;
}

// Go's Rand.Read takes seven bytes from each output, the least significant first.
boost::uuids::uuid go_random_uuid(const std::string& text) {
  constexpr size_t bytes_per_output = 7;
  const uint32_t seed = go_seed_of(text);
  boost::uuids::uuid uuid{};
  size_t position = 0;
  for (uint8_t& byte : uuid) {
    const auto& [first, second] = go_output_words[position / bytes_per_output];
    const uint64_t output = go_state_value(seed, first) + go_state_value(seed, second);
    byte = static_cast<uint8_t>(output >> (8 * (position % bytes_per_output)));
    ++position;
  }
  return uuid;
}

}  // namespace

std::string imex_domain_id(std::vector<std::string> addresses, ImexAlgorithm algorithm) {
  std::ranges::sort(addresses);
  const std::string text = fmt::format("{}", fmt::join(addresses, "\n"));
  if (algorithm == ImexAlgorithm::uuid_v5) {
    return boost::uuids::to_string(boost::uuids::name_generator_sha1(boost::uuids::nil_uuid())(text));
  }
  return boost::uuids::to_string(go_random_uuid(text));
}

}  // namespace topotriage
