#include "parsers/rulebook/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace topotriage {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t by_replacing = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({by_replacing, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggest_spelling(std::string_view word, std::span<const std::string_view> known) {
  constexpr size_t most_listed = 12;
  if (known.empty()) {
    return "";
  }
  const auto distance = [&](std::string_view other) { return edit_distance(word, other); };
  const std::string_view nearest = std::ranges::min(known, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, word.size() / 3)) {
    return fmt::format("; did you mean '{}'?", nearest);
  }
  return known.size() <= most_listed ? fmt::format("; use one of {}", fmt::join(known, ", ")) : "";
}

}  // namespace topotriage
