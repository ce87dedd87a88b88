#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

namespace topotriage {

// Where something was read. `text` is the customer's, so renderers escape it.
struct Evidence {
  std::string source;
  std::optional<uint64_t> line;  // none for binary sources
  std::string text;

  auto operator<=>(const Evidence&) const = default;
};

// A value with the place that it came from.
template <typename Value>
struct Seen {
  Value value{};
  Evidence evidence;
};

// A value that the input may not show. Empty means unknown, never "off" or "none".
template <typename Value>
using Fact = std::optional<Seen<Value>>;

}  // namespace topotriage
