#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "parsers/facts/origin.h"

namespace topotriage {

// Gives one name to each host of a job: "gpu7", "gpu7.east.example", "gpu7-ib0.east.example" and the
// addresses that NCCL shows for it. Add all before resolving any.
class JobHostNames {
 public:
  void add(std::string_view name);
  void add_address(const std::string& address, std::string_view host);

  // An address that no host owns stays as it is. Empty for "localhost" and for what was masked.
  HostName resolve(std::string_view name) const;

 private:
  std::map<std::string, HostName> shortest_spellings_;
  std::map<std::string, std::set<std::string>, std::less<>>
      owners_;  // several hosts have one docker0 address
};

}  // namespace topotriage
