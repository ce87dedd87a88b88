#include "parsers/bundle/link_targets.h"

namespace topotriage {

std::string_view LinkTargets::keep(std::string_view bytes) {
  block_ += bytes;
  return std::string_view(block_).substr(block_.size() - bytes.size());
}

void LinkTargets::remember(std::string_view source, std::string_view content) {
  constexpr size_t capacity = 2 << 20;
  block_.reserve(capacity);
  if (block_.size() + source.size() + content.size() <= capacity) {
    const std::string_view kept_source = keep(source);
    unindexed_.emplace_back(kept_source, keep(content));
  }
}

std::optional<std::string_view> LinkTargets::find(std::string_view source) {
  index_.insert(unindexed_.begin(), unindexed_.end());
  unindexed_.clear();
  const auto found = index_.find(source);
  return found == index_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace topotriage
