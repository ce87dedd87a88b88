#include "analyzer/model/logs/recoveries.h"

#include <algorithm>
#include <string>

#include "parsers/rulebook/rule.h"

namespace topotriage {
namespace {

bool agree_on_detail(const LogEvent& one, const LogEvent& other, std::string_view name) {
  const auto mine = one.details.find(std::string(name));
  const auto theirs = other.details.find(std::string(name));
  return mine == one.details.end() || theirs == other.details.end() || mine->second == theirs->second;
}

bool may_be_of_one_part(const LogEvent& fault, const LogEvent& recovery) {
  const auto agree_on = [&](std::string_view name) { return agree_on_detail(fault, recovery, name); };
  return (!fault.device || !recovery.device || fault.device == recovery.device) && agree_on("port") &&
         agree_on("host") && std::ranges::all_of(recovery.rule->distinct, agree_on);
}

bool is_known_to_follow(const LogEvent& later, const LogEvent& earlier) {
  // Where a job's output stands in a paste says nothing of when it ran.
  if (earlier.rule->log == LogKind::job && later.rule->log != LogKind::job) {
    return sure_seconds_between(earlier.last.when, later.last.when) > 0;
  }
  return later.boot == earlier.boot ? comes_after(later.last, earlier.last) : later.boot > earlier.boot;
}

}  // namespace

Recoveries::Recoveries(const std::vector<LogEvent>& events) {
  for (const LogEvent& event : events) {
    by_name_.emplace(event.kind, &event);
    if (!event.rule->code.empty() && event.rule->code.name != event.kind.name) {
      by_name_.emplace(event.rule->code, &event);
    }
  }
}

bool Recoveries::clear(const LogEvent& event) const {
  return std::ranges::any_of(event.rule->cleared_by, [&](std::string_view name) {
    const auto [first, end] = by_name_.equal_range(name);
    return std::any_of(first, end, [&](const auto& named) {
      return may_be_of_one_part(event, *named.second) && is_known_to_follow(*named.second, event);
    });
  });
}

}  // namespace topotriage
