#include "analyzer/model/fabric/service_history.h"

#include <algorithm>
#include <iterator>

#include "analyzer/model/logs/recoveries.h"
#include "parsers/facts/origin.h"
#include "parsers/rulebook/rule.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

using ServiceKinds = ServiceHistory::Kinds;

bool is_one_of_kinds(const LogEvent& event, ServiceKinds kinds) {
  return std::ranges::find(kinds, event.kind) != kinds.end();
}

bool is_reason_for_failed_start(const LogEvent& event) {
  return event.rule->is_in(group::fm_start_reason);
}

bool is_mended_by_good_start(const LogEvent& event) {
  return event.rule->log == LogKind::service &&
         std::ranges::count(event.rule->cleared_by, event::fm_configured.name) > 0;
}

bool is_service_event(const LogEvent& event) {
  return !event.rule->code.empty() || (event.rule->log != LogKind::kernel && event.kind != event::sxid);
}

// ibstat and its like print libibumad's complaint too, on machines where Fabric Manager does not use it.
bool may_need_umad(const Platform& platform) {
  return platform.mount ? platform.mount == GpuMount::managed_board
                        : platform.needs_fabric_manager.value_or(true);
}

std::vector<LogEvent> service_events(const Timeline& timeline) {
  std::vector<LogEvent> events;
  std::ranges::copy_if(timeline.events, std::back_inserter(events), is_service_event);
  return events;
}

template <typename Predicate>
const LogEvent* latest_service_event(const std::vector<LogEvent>& events, Predicate is_wanted) {
  const LogEvent* latest = nullptr;
  for (const LogEvent& event : events) {
    if (is_wanted(event) && (latest == nullptr || !comes_after(latest->last, event.last))) {
      latest = &event;
    }
  }
  return latest;
}

// Fabric Manager's attempts to start in the latest boot, of which only the last one counts.
class StartAttempts {
 public:
  StartAttempts(const std::vector<LogEvent>& events, const std::optional<UnitStatus>& unit)
      : events_(events),
        attempt_(latest(event::fm_starting)),
        started_(latest(event::fm_started)),
        reason_(latest_service_event(events, [](const LogEvent& event) {
          return event.boot == 0 && is_reason_for_failed_start(event);
        })) {
    if (unit && unit->active_state == "active") {
      active_since_ = unit->since;
    }
  }

  bool supersede(const LogEvent& event) const {
    return is_mended_by_good_start(event) && (is_from_earlier_attempt(event) || is_before_current_run(event));
  }

 private:
  const LogEvent* latest(Event kind) const {
    return latest_service_event(events_,
                                [&](const LogEvent& event) { return event.boot == 0 && event.kind == kind; });
  }

  static bool follows(const LogEvent* later, const LogEvent& event) {
    return later != nullptr && comes_after(later->last, event.last);
  }

  // A later attempt started, or failed for a reason of its own: fixing one prerequisite uncovers the next.
  bool is_from_earlier_attempt(const LogEvent& event) const {
    if (!follows(attempt_, event)) {
      return false;
    }
    return follows(started_, *attempt_) || (is_reason_for_failed_start(event) && follows(reason_, *attempt_));
  }

  // A unit turns active only when its start ends, and a start that stays resident may have logged failures.
  bool is_before_current_run(const LogEvent& event) const {
    constexpr double longest_start = 120;
    return sure_seconds_between(event.last.when, active_since_) > longest_start;
  }

  const std::vector<LogEvent>& events_;
  const LogEvent* attempt_;
  const LogEvent* started_;
  const LogEvent* reason_;
  Moment active_since_;
};

}  // namespace

const LogEvent* ServiceHistory::latest(Kinds kinds) const {
  return latest_service_event(current, [&](const LogEvent& event) { return is_one_of_kinds(event, kinds); });
}

bool ServiceHistory::explains_failed_start() const {
  return std::ranges::any_of(current, is_reason_for_failed_start);
}

ServiceHistory build_service_history(const Timeline& timeline, const Platform& platform,
                                     const std::optional<UnitStatus>& fabric_manager_unit) {
  std::vector<LogEvent> events = service_events(timeline);
  if (!may_need_umad(platform)) {
    std::erase_if(events, [](const LogEvent& event) { return event.kind == event::fm_umad_unreadable; });
  }
  std::vector<LogEvent> all = events;
  std::ranges::remove_copy_if(timeline.events, std::back_inserter(all), is_service_event);
  const Recoveries recoveries(all);
  const StartAttempts attempts(events, fabric_manager_unit);
  ServiceHistory history;
  for (const LogEvent& event : events) {
    // Whether a kernel's fault has ended with its boot depends on the log of the next one.
    const bool has_ended = event.boot < 0 && event.rule->log != LogKind::kernel;
    (has_ended || recoveries.clear(event) || attempts.supersede(event) ? history.past : history.current)
        .push_back(event);
  }
  return history;
}

}  // namespace topotriage
