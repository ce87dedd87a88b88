#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "analyzer/model/logs/timeline.h"
#include "analyzer/model/platform/platform.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// The events of services and jobs, and those that make a finding by themselves, split by whether it still
// holds. Both lists have the oldest event first.
struct ServiceHistory {
  using Kinds = std::initializer_list<Event>;

  std::vector<LogEvent> current;
  std::vector<LogEvent> past;  // from an earlier boot, or followed by a recovery

  // The latest current event of one of these kinds; null if there is none.
  const LogEvent* latest(Kinds kinds) const;

  // Whether a current event says why Fabric Manager did not start.
  bool explains_failed_start() const;
};

// `fabric_manager_unit` is systemd's last word on Fabric Manager, if the input has one.
ServiceHistory build_service_history(const Timeline& timeline, const Platform& platform,
                                     const std::optional<UnitStatus>& fabric_manager_unit);

}  // namespace topotriage
