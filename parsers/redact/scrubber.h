#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/facts.h"
#include "parsers/redact/identifier_patterns.h"

namespace topotriage {

// Replaces identifiers in text. A name or a serial that it has learned in one place is also replaced where
// nothing marks it as one, so the whole input is learned before any of it is scrubbed.
class Scrubber {
 public:
  explicit Scrubber(Limit limit) : limit_(limit), pseudonyms_(limit) {}

  void learn_line(std::string_view line);
  void learn_facts(const Facts& facts);

  std::string scrub(std::string_view line);

  Pseudonyms& pseudonyms() { return pseudonyms_; }

 private:
  void learn(Identifier kind, std::string_view value);
  void remember(Identifier kind, std::string_view value);
  void learn_hosts(const Facts& facts);
  void find_learned(std::string_view line, std::vector<FoundIdentifier>& found) const;

  Limit limit_;
  Pseudonyms pseudonyms_;
  std::map<std::string, Identifier, std::less<>> learned_;
  std::map<std::string, size_t, std::less<>> longest_by_first_word_;
};

}  // namespace topotriage
