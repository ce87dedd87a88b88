#include "parsers/redact/leak_check.h"

#include <vector>

namespace topotriage {

LeakCheck::LeakCheck(const Pseudonyms& pseudonyms) {
  for (const auto& [value, kind] : pseudonyms.replaced()) {
    // A host may really be called host2, and a copy may be redacted again.
    if (pseudonyms.is_stand_in(value)) {
      continue;
    }
    if (is_distinctive(kind, value)) {
      values_.add(kind, value);
    } else {
      ++values_not_searched_;
    }
  }
}

std::optional<Identifier> LeakCheck::find_in(std::string_view text) const {
  std::vector<FoundIdentifier> found;
  values_.find(text, found);
  return found.empty() ? std::nullopt : found.front().kind;
}

std::optional<Identifier> LeakCheck::find_in(ByteStream& content) const {
  std::string waiting;
  for (std::string_view block = content.next(); !block.empty(); block = content.next()) {
    waiting += block;
    const size_t whole_lines = waiting.rfind('\n') + 1;
    if (const auto kind = find_in(std::string_view(waiting).substr(0, whole_lines))) {
      return kind;
    }
    waiting.erase(0, whole_lines);
  }
  return find_in(waiting);
}

}  // namespace topotriage
