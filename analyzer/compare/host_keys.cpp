#include "analyzer/compare/host_keys.h"

#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"

namespace topotriage {

void HostKeys::add(std::string_view name) {
  if (const std::string short_name = short_host_name(name); short_name.size() < name.size()) {
    full_names_[short_name].insert(to_lower(name));
  }
}

std::string HostKeys::key_of(std::string_view name) const {
  const std::string short_name = short_host_name(name);
  const auto found = full_names_.find(short_name);
  return found != full_names_.end() && found->second.size() > 1 ? to_lower(name) : short_name;
}

}  // namespace topotriage
