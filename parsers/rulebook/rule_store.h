#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace topotriage {

// Owns what loaded rules point to. Built-in rules point into the program's own tables instead.
class RuleStore {
 public:
  std::string_view keep(std::string text) { return own(std::move(text)); }

  template <typename Item>
  std::span<const Item> keep(std::vector<Item> items) {
    return own(std::move(items));
  }

 private:
  template <typename Value>
  const Value& own(Value value) {
    const auto kept = std::make_shared<const Value>(std::move(value));
    owned_.push_back(kept);
    return *kept;
  }

  std::vector<std::shared_ptr<const void>> owned_;
};

}  // namespace topotriage
