#include "analyzer/pipeline/host_names.h"

#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"

namespace topotriage {

void HostNames::add(std::string_view name, bool is_stated) {
  const std::string short_name = short_host_name(name);
  Spellings& spellings = by_short_name_[short_name];
  if (short_name.size() < name.size()) {
    spellings.with_domain.insert(to_lower(name));
  }
  spellings.ranked.emplace(!is_stated, name.size(), name);
}

HostName HostNames::resolve(std::string_view name) const {
  if (names_no_host(name)) {
    return {};
  }
  const auto known = by_short_name_.find(short_host_name(name));
  if (known == by_short_name_.end() || known->second.with_domain.size() > 1) {
    return to_lower(name);
  }
  return std::get<HostName>(*known->second.ranked.begin());
}

}  // namespace topotriage
