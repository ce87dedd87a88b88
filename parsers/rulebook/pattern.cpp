#include "parsers/rulebook/pattern.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include <re2/re2.h>

namespace topotriage {

Pattern::Pattern(std::string_view expression)
    : expression_(
          std::make_unique<RE2>(re2::StringPiece(expression.data(), expression.size()), RE2::Latin1)) {
  if (!expression_->ok()) {
    throw std::logic_error("bad pattern: " + std::string(expression));
  }
}

Pattern::Pattern(Pattern&& other) noexcept = default;
Pattern::~Pattern() = default;

bool Pattern::matches(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *expression_);
}

std::optional<Captures> Pattern::find(std::string_view text) const {
  std::array<re2::StringPiece, std::tuple_size_v<Captures>> groups;
  const int count = std::min(expression_->NumberOfCapturingGroups() + 1, static_cast<int>(groups.size()));
  if (!expression_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups.data(),
                          count)) {
    return std::nullopt;
  }
  Captures captures;
  for (size_t i = 0; i < groups.size(); ++i) {
    captures[i] = {groups[i].data(), groups[i].size()};
  }
  return captures;
}

}  // namespace topotriage
