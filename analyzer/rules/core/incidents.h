#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/model/platform/logged_devices.h"
#include "analyzer/rules/core/verdicts.h"

// The steps from log events to findings that all the kernel-log rules share.
namespace topotriage {

using LogEvents = std::vector<const LogEvent*>;

// Empty if the event's line did not have it.
std::string_view logged_detail(const LogEvent& event, const std::string& name);

// Whether two events of one boot overlap or lie within `seconds` of each other; true if they share no clock.
bool are_close_in_time(const LogEvent& one, const LogEvent& other, double seconds);

// The events of one kind of fault on one part, or on several at once.
struct Incident {
  std::vector<Address> devices;
  LogEvents events;   // of the last boot that had it, the oldest first; never empty
  LogEvents earlier;  // of the boots before

  const LogEvent& first() const { return *events.front(); }
  const LogEvent* find(Event kind, std::optional<int> code = std::nullopt) const;
  uint64_t count() const;
  size_t cards() const;
  bool has_recurred() const { return !earlier.empty(); }
};

// An event that names no device goes to an incident of its boot, if there is one.
std::vector<Incident> incidents_by_part(const LogEvents& events,
                                        const std::function<Address(Address)>& part_of);
std::vector<Incident> incidents_by_card(const LogEvents& events);

// The same, but cards that it struck within a minute of each other share one incident.
std::vector<Incident> incidents_by_moment(const LogEvents& events);

// Starts a finding with the incident's devices, events and evidence. One that a reboot has cleared is marked
// as history and is one step less severe.
FindingBuilder report_incident(const Machine& machine, const Incident& incident, Severity severity,
                               Verdicts& out);

// The same, from another entry of the code and at its severity.
FindingBuilder report_incident(const Machine& machine, const Incident& incident, const Rule& entry,
                               Verdicts& out);

// For a check that found nothing: it passes only if a whole log of the latest boot was read. `subject` is
// what the machine must have for the check to apply; `unknown` stands for any machine.
void pass_on_quiet_log(const Machine& machine, DeviceRole subject, Verdicts& out);

// The usual check: calls `report` for each incident, or passes on a quiet log.
using ReportIncident = void (*)(const Machine& machine, const Incident& incident, Verdicts& out);
void report_each(const Machine& machine, DeviceRole subject, const std::vector<Incident>& incidents,
                 ReportIncident report, Verdicts& out);

// "" for one, else ", 12 times".
std::string times_if_repeated(uint64_t count);

}  // namespace topotriage
