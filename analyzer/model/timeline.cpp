#include "analyzer/model/timeline.h"

namespace topotriage {

std::vector<const LogEvent*> Timeline::of_kind(std::string_view) const { return {}; }
Timeline build_timeline(const Facts& facts, const PciTree&) { return {.events = facts.events}; }

}  // namespace topotriage
