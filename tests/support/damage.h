#pragma once

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "tests/fuzz/machine.h"
#include "tests/support/diagnose.h"

// Where to cut and flip, for the damage tests.
namespace topotriage {

// The first and the last position below `size`, and a seeded sample of the others. With
// TOPOTRIAGE_EVERY_BYTE set in the environment, all of them.
inline std::vector<size_t> places_to_damage(size_t size, size_t sample_size = 10) {
  std::vector<size_t> all(size);
  std::iota(all.begin(), all.end(), 0);
  if (std::getenv("TOPOTRIAGE_EVERY_BYTE") != nullptr) {
    return all;
  }
  std::vector<size_t> places = {0, size - 1};
  std::sample(all.begin(), all.end(), std::back_inserter(places), sample_size, std::mt19937(size));
  return places;
}

inline std::string with_flipped_bit(std::string bytes, size_t position) {
  bytes[position] = static_cast<char>(bytes[position] ^ (1 << (position % 8)));
  return bytes;
}

inline std::string random_bytes(size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

}  // namespace topotriage
