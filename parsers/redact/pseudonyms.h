#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/limits.h"

namespace topotriage {

enum class Identifier { host, domain, user, ip_address, mac, guid, uuid, serial, file_name };

// "1 host name", "8 MAC addresses"
std::string count_in_words(Identifier kind, size_t count);

// The names that "gpu[01-04]" stands for; none if it is malformed or very long.
std::vector<std::string> hosts_in_list(std::string_view list);

Failure too_many_identifiers(const Limit& limit);

// Gives each distinct value a stand-in. They are numbered in the order of asking, so that nothing of the
// value can be worked out from one. Throws Failure when there are more than `limit` allows.
class Pseudonyms {
 public:
  explicit Pseudonyms(Limit limit) : limit_(limit) {}

  // Values that name nobody, such as localhost, root and all zeros, come back as they are. A MAC, a GUID, a
  // UUID and a serial keep their length; the first three also their separators, which do not tell values
  // apart.
  std::string replace(Identifier kind, std::string_view value);

  // Whether this is the stand-in for a host, a domain or a user.
  bool is_own_name(std::string_view word) const { return own_names_.contains(word); }

  // Gives the numbers of that many hosts one width.
  void expect_hosts(size_t count) { host_digits_ = std::to_string(count).size(); }

  bool is_replaced_host(std::string_view name) const;

  // Whether this was given out for any value.
  bool is_stand_in(std::string_view text) const;

  // Each value that got a stand-in, but for the words of file names. Hex ids are also there without
  // separators.
  const std::map<std::string, Identifier>& replaced() const { return replaced_; }

  // Distinct values replaced.
  const std::map<Identifier, size_t>& counts() const { return counts_; }

 private:
  std::string stand_in_for(Identifier kind, std::string_view value);
  size_t number_of(Identifier kind, std::string key);
  std::string name(Identifier kind, std::string_view stem, std::string_view value);
  std::string host(std::string_view value);
  std::string ip_address(std::string_view value);
  std::string hex_digits(std::string_view value);
  std::string serial(std::string_view value);

  Limit limit_;
  size_t host_digits_ = 1;
  std::map<std::pair<Identifier, std::string>, size_t> numbers_;
  std::map<Identifier, size_t> counts_;
  std::set<std::string, std::less<>> own_names_;
  std::set<std::string> stand_ins_;  // in lower case
  std::map<std::string, Identifier> replaced_;
};

}  // namespace topotriage
