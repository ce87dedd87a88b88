#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "parsers/redact/identifier_patterns.h"

namespace topotriage {

// Whether a value can be replaced wherever it stands without harm to an id, a model's name or a signature.
bool is_distinctive(Identifier kind, std::string_view value);

// Identifiers that are known by value, and the search for them in text where nothing labels them.
class KnownValues {
 public:
  // The value must be distinctive.
  void add(Identifier kind, std::string_view value);

  bool contains(std::string_view value) const;
  size_t size() const { return values_.size(); }

  // Appends the longest value that starts at each place. One with a digit is also found in another case and
  // inside a longer word, as in "NODE17" and "node17ib0", but "node1" is not found in "node17".
  void find(std::string_view text, std::vector<FoundIdentifier>& found) const;

 private:
  struct Value {
    Identifier kind;
    std::string spelling;
  };

  static bool stands_at(const Value& value, std::string_view text, size_t start);

  std::map<std::string, Value, std::less<>> values_;  // by their lower case
  std::unordered_map<std::string, std::set<size_t, std::greater<>>> sizes_by_start_;
};

}  // namespace topotriage
