#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/rulebook/rule.h"

namespace re2 {
class RE2;
}

namespace topotriage {

// Element 0 is the whole match. A group that took no part is empty.
using Captures = std::array<std::string_view, 10>;

// An RE2 expression over bytes: as UTF-8, one invalid byte in a line would defeat the match.
// Make it a function's `static const`, so that a run pays only for the patterns that it uses.
class Pattern {
 public:
  explicit Pattern(std::string_view expression);
  Pattern(Pattern&& other) noexcept;
  ~Pattern();

  // Both search all of `text`; start the expression with ^ where you can, since that is much faster.
  bool matches(std::string_view text) const;
  std::optional<Captures> find(std::string_view text) const;

  // The whole match. `named` is set to the named groups that took part in it.
  std::optional<std::string_view> find_named(std::string_view text, std::vector<Capture>& named) const;
  std::vector<std::string_view> capture_names() const;

  // Empty for a valid expression.
  static std::string error_in(std::string_view expression);

 private:
  std::unique_ptr<re2::RE2> expression_;
};

}  // namespace topotriage
