#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "parsers/facts/origin.h"

namespace topotriage {

// Gives one name to each host, however the input spells it: "gpu7" and "GPU7.east.example" are one host,
// unless the input also shows a "gpu7.west.example". Add every spelling before resolving any.
class HostNames {
 public:
  // A name that a capture states for itself is the one that the report shows.
  void add(std::string_view name, bool is_stated = false);

  // Empty for "localhost" and its like.
  HostName resolve(std::string_view name) const;

 private:
  struct Spellings {
    std::set<std::string> with_domain;                    // in lower case
    std::set<std::tuple<bool, size_t, HostName>> ranked;  // the stated, then the shortest
  };

  std::map<std::string, Spellings> by_short_name_;
};

}  // namespace topotriage
