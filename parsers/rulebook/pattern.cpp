#include "parsers/rulebook/pattern.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include <boost/container/small_vector.hpp>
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

std::optional<std::string_view> Pattern::find_named(std::string_view text,
                                                    std::vector<Capture>& named) const {
  const std::map<int, std::string>& names = expression_->CapturingGroupNames();
  const int count = names.empty() ? 1 : names.rbegin()->first + 1;
  boost::container::small_vector<re2::StringPiece, std::tuple_size_v<Captures>> groups(count);
  if (!expression_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups.data(),
                          count)) {
    return std::nullopt;
  }
  named.clear();
  for (const auto& [number, name] : names) {
    if (!groups[number].empty()) {
      named.push_back({name, {groups[number].data(), groups[number].size()}});
    }
  }
  return std::string_view(groups[0].data(), groups[0].size());
}

std::vector<std::string_view> Pattern::capture_names() const {
  std::vector<std::string_view> names;
  for (const auto& [name, number] : expression_->NamedCapturingGroups()) {
    names.emplace_back(name);
  }
  return names;
}

std::string Pattern::error_in(std::string_view expression) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return RE2(re2::StringPiece(expression.data(), expression.size()), options).error();
}

}  // namespace topotriage
