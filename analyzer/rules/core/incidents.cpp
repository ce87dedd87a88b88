#include "analyzer/rules/core/incidents.h"

#include <algorithm>
#include <map>
#include <set>

#include "parsers/facts/origin.h"

namespace topotriage {
namespace {

// Events lie in the timeline in order of time, so their addresses sort the same way.
Incident incident_of_events(LogEvents events) {
  std::ranges::sort(events);
  Incident incident;
  for (const LogEvent* event : events) {
    if (event->boot != events.back()->boot) {
      incident.earlier.push_back(event);
      continue;
    }
    incident.events.push_back(event);
    if (event->device && std::ranges::count(incident.devices, *event->device) == 0) {
      incident.devices.push_back(*event->device);
    }
  }
  return incident;
}

void add_incident_evidence(const Incident& incident, Finding& finding) {
  constexpr size_t most_lines = 6;
  // One line of each kind first, so that a storm on many devices does not crowd out the rest.
  std::set<std::pair<std::string_view, std::optional<int>>> kinds;
  LogEvents shown;
  LogEvents repeats;
  for (const LogEvent* event : incident.events) {
    (kinds.emplace(event->kind, event->code).second ? shown : repeats).push_back(event);
  }
  shown.insert(shown.end(), repeats.begin(), repeats.end());
  shown.resize(std::min(shown.size(), most_lines));
  for (const LogEvent* event : shown) {
    finding.evidence.push_back(event->first.evidence);
  }
  const LogEvent& first = incident.first();
  if (shown.size() == 1 && first.last.evidence != first.first.evidence) {
    finding.evidence.push_back(first.last.evidence);
  }
  if (incident.has_recurred()) {
    finding.evidence.push_back(incident.earlier.back()->first.evidence);
  }
}

bool has_whole_kernel_log(const Machine& machine) {
  const std::vector<Evidence>& logs = machine.timeline.kernel_logs;
  return !logs.empty() &&
         std::ranges::none_of(logs, [&](const Evidence& log) { return machine.is_damaged(log.source); });
}

FindingBuilder recount_incident(const Machine& machine, const Incident& incident, FindingBuilder builder) {
  Finding& finding = builder.finding();
  finding.is_history = incident.first().boot < 0 && has_whole_kernel_log(machine);
  if (finding.is_history) {
    finding.severity = finding.severity == Severity::error ? Severity::warning : Severity::info;
  }
  for (const LogEvents* events : {&incident.events, &incident.earlier}) {
    for (const LogEvent* event : *events) {
      finding.events.push_back(*event);
    }
  }
  add_incident_evidence(incident, finding);
  return builder;
}

}  // namespace

std::string_view logged_detail(const LogEvent& event, const std::string& name) {
  const auto found = event.details.find(name);
  return found == event.details.end() ? std::string_view() : found->second;
}

bool are_close_in_time(const LogEvent& one, const LogEvent& other, double seconds) {
  return one.boot == other.boot && seconds_between(one.last.when, other.first.when).value_or(0) <= seconds &&
         seconds_between(other.last.when, one.first.when).value_or(0) <= seconds;
}

const LogEvent* Incident::find(Event kind, std::optional<int> code) const {
  const auto found = std::ranges::find_if(
      events, [&](const LogEvent* event) { return event->kind == kind && (!code || event->code == code); });
  return found == events.end() ? nullptr : *found;
}

uint64_t Incident::count() const {
  uint64_t total = 0;
  for (const LogEvent* event : events) {
    total += event->count;
  }
  return total;
}

size_t Incident::cards() const {
  std::set<Address> distinct;
  for (const Address device : devices) {
    distinct.insert(device.function_zero());
  }
  return distinct.size();
}

std::vector<Incident> incidents_by_part(const LogEvents& events,
                                        const std::function<Address(Address)>& part_of) {
  std::map<std::optional<Address>, LogEvents> by_part;
  std::map<int, std::optional<Address>> part_in_boot;
  for (const LogEvent* event : events) {
    if (event->device) {
      const Address part = part_of(*event->device);
      by_part[part].push_back(event);
      part_in_boot.try_emplace(event->boot, part);
    }
  }
  for (const LogEvent* event : events) {
    if (!event->device) {
      by_part[part_in_boot[event->boot]].push_back(event);
    }
  }
  std::vector<Incident> incidents;
  incidents.reserve(by_part.size());
  for (const auto& [part, its_events] : by_part) {
    incidents.push_back(incident_of_events(its_events));
  }
  std::ranges::sort(incidents, {}, [](const Incident& incident) { return &incident.first(); });
  return incidents;
}

std::vector<Incident> incidents_by_card(const LogEvents& events) {
  std::vector<Incident> incidents = incidents_by_part(events, &Address::function_zero);
  for (Incident& incident : incidents) {
    std::ranges::sort(incident.devices);
  }
  return incidents;
}

std::vector<Incident> incidents_by_moment(const LogEvents& events) {
  constexpr double one_moment = 60;
  std::vector<Incident> joined;
  for (Incident& incident : incidents_by_card(events)) {
    const LogEvent& start = incident.first();
    if (joined.empty() || joined.back().first().boot != start.boot ||
        seconds_between(joined.back().first().first.when, start.first.when).value_or(0) > one_moment) {
      joined.push_back(std::move(incident));
      continue;
    }
    Incident& shared = joined.back();
    std::ranges::copy(incident.devices, std::back_inserter(shared.devices));
    std::ranges::copy(incident.events, std::back_inserter(shared.events));
    std::ranges::copy(incident.earlier, std::back_inserter(shared.earlier));
  }
  for (Incident& incident : joined) {
    std::ranges::sort(incident.events);
    std::ranges::sort(incident.earlier);
  }
  return joined;
}

FindingBuilder report_incident(const Machine& machine, const Incident& incident, Severity severity,
                               Verdicts& out) {
  return recount_incident(machine, incident, out.fail(incident.devices).rate(severity));
}

FindingBuilder report_incident(const Machine& machine, const Incident& incident, const Rule& entry,
                               Verdicts& out) {
  return recount_incident(machine, incident, out.fail_as(entry, incident.devices));
}

void report_each(const Machine& machine, DeviceRole subject, const std::vector<Incident>& incidents,
                 ReportIncident report, Verdicts& out) {
  for (const Incident& incident : incidents) {
    report(machine, incident, out);
  }
  if (incidents.empty()) {
    pass_on_quiet_log(machine, subject, out);
  }
}

void pass_on_quiet_log(const Machine& machine, DeviceRole subject, Verdicts& out) {
  const std::optional<bool> has_subject =
      subject == DeviceRole::unknown ? true : has_device_in_role(machine, subject);
  if (has_subject == false) {
    return;
  }
  if (!has_whole_kernel_log(machine)) {
    out.skip(missing::kernel_log);
  } else if (has_subject && machine.timeline.driver_load) {
    // A log that ends before the driver loads has not shown the GPUs at work.
    out.pass();
  }
}

std::string times_if_repeated(uint64_t count) {
  return count > 2 ? fmt::format(", {} times", count) : count == 2 ? ", twice" : "";
}

}  // namespace topotriage
