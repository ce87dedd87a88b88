#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analyzer/rules/core/incidents.h"

namespace topotriage {

// The Xid events whose number and variant are wanted. An Xid 45 stands in for the Xid that it names as its
// cause when that line is not in the input.
LogEvents xids_where(const Machine& machine, const std::function<bool(int, std::string_view)>& is_wanted);
LogEvents xids_numbered(const Machine& machine, int number);

// An event's Xid, or the one that it stands in for.
int xid_behind(const LogEvent& event);

// "Xid 48 and 94"; empty if the incident has no Xid.
std::string name_xids(const Incident& incident);

// "Xid 119, 12 lines" or "Xid 149, known only from the clean-up after it".
std::string cite_xids(const Incident& incident);

}  // namespace topotriage
