#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "parsers/rulebook/rule.h"
#include "parsers/rulebook/rule_table.h"

// Mistakes that would make a rule do nothing, or the wrong thing, in silence. Each check throws Failure.
namespace topotriage {

// Every code, event and group that some entry defines.
class KnownNames {
 public:
  explicit KnownNames(std::span<const Rule> entries);

  // `names` may be null.
  void check_events(const RuleValue* names) const;
  void check_findings(const RuleValue* names) const;

 private:
  std::vector<std::string_view> events_;  // and codes, each of which stands for its events
  std::vector<std::string_view> groups_;
};

void check_entry(const RuleValue& entry, const Rule& rule, const KnownNames& known);

// A site adds wordings and codes of its own. It redefines nothing and names no C++.
void check_site_entry(const RuleValue& entry, const Rule& rule);

}  // namespace topotriage
