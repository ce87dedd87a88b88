#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/facts.h"
#include "parsers/redact/known_values.h"

namespace topotriage {

// Replaces identifiers in text. A name or a serial that it has learned in one place is also replaced where
// nothing marks it as one, so the whole input is learned before any of it is scrubbed.
class Scrubber {
 public:
  explicit Scrubber(Limit limit) : limit_(limit), pseudonyms_(limit) {}

  void learn_line(std::string_view line);
  void learn_facts(const Facts& facts);

  // Before any other host is replaced. The stand-ins sort as the names do, so reports keep their order.
  void number_hosts(const std::vector<std::string>& hosts);

  // Only the host in its prefix, which is quick to find.
  void learn_unused_line(std::string_view line);

  // Addresses and ids too, which are at first found by their shape or label alone.
  void learn_replaced();

  std::string scrub(std::string_view line);

  Pseudonyms& pseudonyms() { return pseudonyms_; }

 private:
  void learn(Identifier kind, std::string_view value);
  void remember(Identifier kind, std::string_view value);
  void learn_hosts(const Facts& facts);
  void find_host_lists(std::string_view line, std::vector<FoundIdentifier>& found) const;

  Limit limit_;
  Pseudonyms pseudonyms_;
  KnownValues learned_;
  std::string last_logged_host_;
};

}  // namespace topotriage
