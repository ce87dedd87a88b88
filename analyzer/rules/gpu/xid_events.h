#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/rules/core/incidents.h"

namespace topotriage {

// The finding that an Xid belongs to. `variant` is "fatal" or "non-fatal" where the line says so.
Code finding_code_for_xid(int number, std::string_view variant);

// The Xid events of one finding code. An Xid 45 stands in for the Xid that it names as its cause when that
// line is not in the input.
LogEvents xids_for_finding(const Machine& machine, Code finding_code);

// An event's Xid, or the one that it stands in for.
int xid_behind(const LogEvent& event);

// "Xid 48 and 94"; empty if the incident has no Xid.
std::string name_xids(const Incident& incident);

// "Xid 119, 12 lines" or "Xid 149, known only from the clean-up after it".
std::string cite_xids(const Incident& incident);

// A finding about GPUs, with the Xids as its brief.
Finding finding_for_xids(const Machine& machine, const Incident& incident, Severity severity);

// None for an incident that a reboot has cleared, or that names no GPU.
std::vector<std::string> gpu_reset_commands(const Finding& finding);

}  // namespace topotriage
