#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace topotriage {

// Gives the spellings of one host one key: its short name, unless two domains each have a host of that name.
class HostKeys {
 public:
  void add(std::string_view name);

  // Add every name first.
  std::string key_of(std::string_view name) const;

 private:
  std::map<std::string, std::set<std::string>> full_names_;  // by short name
};

}  // namespace topotriage
