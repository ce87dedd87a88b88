#include "analyzer/rules/core/log_findings.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "analyzer/rules/core/distribution_commands.h"
#include "analyzer/rules/core/entry_words.h"
#include "analyzer/rules/core/incidents.h"

namespace topotriage {
namespace {

// Events that may make one finding, if they are also on one card.
struct Topic {
  Code code;
  std::string_view reason;
  std::string_view port;
  std::string_view named_host;

  auto operator<=>(const Topic&) const = default;
};

std::map<Topic, LogEvents> events_by_topic(const std::vector<LogEvent>& events) {
  std::map<Topic, LogEvents> topics;
  for (const LogEvent& event : events) {
    if (const Rule& rule = *event.rule; !rule.code.empty()) {
      topics[{rule.code, rule.reason, logged_detail(event, "port"), logged_detail(event, "host")}].push_back(
          &event);
    }
  }
  return topics;
}

LogEvents events_worded_like(const Rule& entry, const Incident& incident) {
  LogEvents alike = incident.events;
  std::erase_if(alike, [&](const LogEvent* event) { return event->rule->wording != entry.wording; });
  return alike;
}

// The gravest entry that has its `at_least` lines, and of equals the earliest. Null if none has.
const Rule* leading_entry(const Incident& incident) {
  std::map<size_t, uint64_t> lines_of_wording;
  for (const LogEvent* event : incident.events) {
    lines_of_wording[event->rule->wording] += event->count;
  }
  const auto weight = [](const Rule* entry) { return std::tuple(entry->severity, -entry->gravity); };
  const Rule* lead = nullptr;
  for (const LogEvent* event : incident.events) {
    const Rule* entry = event->rule;
    if (lines_of_wording[entry->wording] >= entry->at_least &&
        (lead == nullptr || weight(entry) > weight(lead))) {
      lead = entry;
    }
  }
  return lead;
}

// A service repeats itself at each start, and the last time is the one that holds.
void cite_leading_lines_first(const LogEvents& leading, Finding& finding) {
  constexpr size_t most_lines = 6;
  const std::vector<Evidence> others = std::exchange(finding.evidence, {});
  const FindingBuilder builder(finding);
  for (const LogEvent* event : leading) {
    builder.cite(event->rule->log == LogKind::service ? event->last.evidence : event->first.evidence);
  }
  builder.cite(others);
  finding.evidence.resize(std::min(finding.evidence.size(), most_lines));
}

void mark_as_over(const Rule& entry, Finding& finding) {
  const FindingBuilder builder(finding);
  builder.rate(Severity::info).advise(Action::none, "Nothing, unless it comes back.");
  finding.is_history = true;
  if (std::ranges::count(finding.events, 0, &LogEvent::boot) > 0) {
    builder.say("{}",
                entry.log == LogKind::kernel ? "It has recovered since." : "A later start got past it.");
  }
}

void report_topic(const Machine& machine, const LogEvents& events, bool is_over, Verdicts& out) {
  const bool together = events.front()->rule->together;
  for (const Incident& incident : together ? incidents_by_moment(events) : incidents_by_card(events)) {
    const Rule* entry = leading_entry(incident);
    if (entry == nullptr) {
      continue;
    }
    const LogEvents leading = events_worded_like(*entry, incident);
    Finding& finding = report_incident(machine, incident, *entry, out).finding();
    finding.is_from_entry = true;
    finding.part = logged_detail(*leading.front(), "port");
    word_from_entry(*entry, leading, finding);
    finding.commands = translate_debian_commands(machine, finding.commands);
    if (finding.message.empty()) {
      finding.message = out.definition->meaning;
    }
    cite_leading_lines_first(leading, finding);
    if (is_over) {
      mark_as_over(*entry, finding);
    }
  }
}

DeviceRole role_of_watched(Watched watched) {
  switch (watched) {
    case Watched::gpu:
      return DeviceRole::gpu;
    case Watched::nic:
      return DeviceRole::nic;
    case Watched::nvswitch:
      return DeviceRole::nvswitch;
    default:
      return DeviceRole::unknown;
  }
}

}  // namespace

void add_log_findings(const Machine& machine, VerdictsByCode& all) {
  const ServiceHistory& history = machine.services.history;
  for (const auto& [topic, events] : events_by_topic(history.current)) {
    report_topic(machine, events, false, all.at(topic.code));
  }
  for (const auto& [topic, events] : events_by_topic(history.past)) {
    if (Verdicts& out = all.at(topic.code); standing_log_finding(out) == nullptr) {
      report_topic(machine, events, true, out);
    }
  }
}

void judge_silence(const Machine& machine, Verdicts& out) {
  const bool is_silent =
      std::ranges::all_of(out.findings, [](const Finding& finding) { return finding.events.empty(); });
  if (out.definition->watches != Watched::nothing && is_silent) {
    pass_on_quiet_log(machine, role_of_watched(out.definition->watches), out);
  }
}

Finding* standing_log_finding(Verdicts& out) {
  const auto found = std::ranges::find_if(
      out.findings, [](const Finding& finding) { return finding.is_from_entry && !finding.is_history; });
  return found == out.findings.end() ? nullptr : &*found;
}

void withdraw_log_findings(Verdicts& out, const std::function<bool(const Finding&)>& is_wrong) {
  out.failed -= std::erase_if(out.findings, [&](const Finding& finding) {
    return finding.is_from_entry && (!is_wrong || is_wrong(finding));
  });
}

FindingBuilder reword(Finding& finding) {
  finding.message.clear();
  return FindingBuilder(finding);
}

}  // namespace topotriage
