#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parsers/bundle/byte_stream.h"
#include "parsers/redact/known_values.h"

namespace topotriage {

// Searches the finished copy, byte by byte, for the values that were replaced somewhere in it.
class LeakCheck {
 public:
  explicit LeakCheck(const Pseudonyms& pseudonyms);

  // The kind of the first value that is still there.
  std::optional<Identifier> find_in(std::string_view text) const;
  std::optional<Identifier> find_in(ByteStream& content) const;

  // Those that are too short or too common to be told from other text.
  size_t values_not_searched() const { return values_not_searched_; }

 private:
  KnownValues values_;
  size_t values_not_searched_ = 0;
};

}  // namespace topotriage
