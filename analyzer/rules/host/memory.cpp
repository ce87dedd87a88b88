// The host's memory errors, DIMM by DIMM.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/host/past_faults.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

constexpr uint64_t many_corrected_errors = 10;

struct DimmErrors {
  std::string label;  // empty if no line names the DIMM
  LogEvents events;   // the first has the label
};

// The board's own label is the best, and none the worst.
int rank_of_label(const LogEvent* event) {
  if (event->variant.empty()) {
    return 3;
  }
  if (event->details.contains("dimm")) {
    return 0;
  }
  return event->details.contains("label") ? 1 : 2;
}

// Whether two reporters first spoke of the same error, each under its own name for the DIMM.
bool is_another_account(const LogEvent& one, const LogEvent& other) {
  constexpr uint64_t longest_record = 25;
  constexpr double one_moment = 5;
  const Evidence& here = one.first.evidence;
  const Evidence& there = other.first.evidence;
  const auto [low, high] = std::minmax({here.line.value_or(0), there.line.value_or(0)});
  return one.kind != other.kind && one.boot == other.boot && here.source == there.source &&
         high - low <= longest_record && are_close_in_time(one, other, one_moment);
}

bool belongs_to_dimm(const LogEvent& event, const DimmErrors& dimm) {
  const auto is_of_its_kind = [&](const LogEvent* known) {
    return known->kind == event.kind && known->boot == event.boot;
  };
  if (event.variant.empty()) {
    return std::ranges::count(dimm.events, event.boot, &LogEvent::boot) > 0;
  }
  return is_another_account(event, *dimm.events.front()) && std::ranges::none_of(dimm.events, is_of_its_kind);
}

std::vector<DimmErrors> errors_by_dimm(const Machine& machine, Group wanted) {
  constexpr size_t most_dimms = 256;
  LogEvents events;
  for (const LogEvent& event : machine.timeline.events) {
    if (event.rule->is_in(wanted)) {
      events.push_back(&event);
    }
  }
  std::ranges::stable_sort(events, {}, rank_of_label);
  std::vector<DimmErrors> dimms;
  std::map<std::string_view, size_t> position_of_label;
  for (const LogEvent* event : events) {
    auto home =
        std::ranges::find_if(dimms, [&](const DimmErrors& dimm) { return belongs_to_dimm(*event, dimm); });
    if (const auto known = position_of_label.find(event->variant); known != position_of_label.end()) {
      home = dimms.begin() + static_cast<ptrdiff_t>(known->second);
    } else if (home == dimms.end()) {
      if (dimms.size() < most_dimms) {
        dimms.push_back({event->variant});
      }
      home = dimms.end() - 1;
    }
    home->events.push_back(event);
    if (!event->variant.empty() || home->label.empty()) {
      position_of_label.emplace(event->variant, static_cast<size_t>(home - dimms.begin()));
    }
  }
  return dimms;
}

// Each reporter counts the same errors, and one that names no DIMM counts those of all.
uint64_t count_of_errors(const Incident& incident) {
  const bool is_named =
      std::ranges::any_of(incident.events, [](const LogEvent* event) { return !event->variant.empty(); });
  uint64_t count = 0;
  for (const LogEvent* event : incident.events) {
    const bool counts_errors =
        event->kind != event::poisoned_page && !event->rule->is_in(group::many_memory_errors);
    count = std::max(count, counts_errors && event->variant.empty() != is_named ? event->count : 0);
  }
  return count;
}

std::string_view detail_in_any(const Incident& incident, const std::string& name) {
  const auto found = std::ranges::find_if(
      incident.events, [&](const LogEvent* event) { return event->details.contains(name); });
  return found == incident.events.end() ? std::string_view() : logged_detail(**found, name);
}

std::string dimm_phrase(std::string_view label) {
  if (label.empty()) {
    return "the host's memory";
  }
  return fmt::format("{} {}", label.starts_with("node") ? "the DIMM at" : "the DIMM", label);
}

FindingBuilder report_dimm(const Machine& machine, const DimmErrors& dimm, const Incident& incident,
                           Severity severity, Verdicts& out) {
  const FindingBuilder builder = report_incident(machine, incident, severity, out);
  builder.brief(std::string(out.definition->brief)).finding().part = dimm.label;
  if (dimm.events.front()->details.contains("dimm")) {
    std::string& fix = builder.finding().fix;
    fix = fmt::format("{} The label is the board's own; the vendor will ask for the BMC's event log.",
                      before(fix, " Confirm"));
  }
  return builder;
}

void report_failed_dimm(const Machine& machine, const DimmErrors& dimm, Verdicts& out) {
  const Incident incident = incidents_by_card(dimm.events).front();
  const bool is_before_boot = std::ranges::all_of(
      incident.events, [](const LogEvent* event) { return event->details.contains("before_boot"); });
  const Severity severity = is_before_boot ? Severity::warning : Severity::error;
  const FindingBuilder builder = report_dimm(machine, dimm, incident, severity, out)
                                     .mark(event::dimm_in_kernel_log)
                                     .say("ECC could not correct an error in {}{}.", dimm_phrase(dimm.label),
                                          times_if_repeated(count_of_errors(incident)));
  if (const std::string_view process = detail_in_any(incident, "process"); !process.empty()) {
    builder.say("It killed {}.", process);
  }
  if (is_before_boot) {
    builder.say("It is why the machine last went down, by the record that the firmware kept.");
  }
  if (recall_from_history(machine, builder.finding())) {
    builder.rate(severity);
  }
}

void report_weak_dimm(const Machine& machine, const DimmErrors& dimm, Verdicts& out) {
  const Incident incident = incidents_by_card(dimm.events).front();
  const uint64_t count = count_of_errors(incident);
  const bool has_overflowed = !detail_in_any(incident, "overflow").empty();
  const bool is_storm = std::ranges::any_of(
      incident.events, [](const LogEvent* event) { return event->rule->is_in(group::many_memory_errors); });
  const bool is_alarming = count >= many_corrected_errors || has_overflowed || is_storm;
  const FindingBuilder builder =
      report_dimm(machine, dimm, incident, is_alarming ? Severity::warning : Severity::info, out)
          .say("ECC corrected {} in {}.", count == 0 ? "errors" : count_of(count, "error"),
               dimm_phrase(dimm.label));
  if (has_overflowed) {
    builder.say("More came than the controller could record.");
  }
  if (is_storm) {
    builder.say("They were so many that the kernel retired a page, or stopped taking their interrupts.");
  }
  if (const int record = parse_integer(detail_in_any(incident, "record")).value_or(0); record > 1) {
    builder.say("The firmware has made {} in this boot.",
                count_of(static_cast<size_t>(record) - 1, "earlier error record"));
  }
  if (!is_alarming) {
    builder.finding().action = Action::none;
  }
}

// The counters go on when the log has rolled over, or when the kernel prints nothing.
void check_memory_counters(const Machine& machine, bool wants_corrected, Verdicts& out) {
  for (const MemoryCounter& counter : machine.server.memory_counters) {
    if (counter.is_corrected != wants_corrected) {
      continue;
    }
    if (counter.count == 0) {
      out.pass();
      continue;
    }
    // The log may know the DIMM by a better name, under which the two are joined.
    const auto is_logged = [&](const Finding& finding) {
      return std::ranges::count(finding.events, counter.label, &LogEvent::variant) > 0;
    };
    const auto logged = std::ranges::find_if(out.findings, is_logged);
    const std::string part = logged == out.findings.end() ? counter.label : logged->part;
    const FindingBuilder builder =
        out.fail(Subject::host())
            .say("EDAC has counted {} in {} since the boot.",
                 count_of(counter.count, wants_corrected ? "corrected error" : "uncorrectable error"),
                 dimm_phrase(counter.label))
            .cite(counter.evidence);
    builder.finding().part = part;
    if (wants_corrected && counter.count < many_corrected_errors) {
      builder.rate(Severity::info).finding().action = Action::none;
    }
  }
}

}  // namespace

void check_for_failed_dimms(const Machine& machine, Verdicts& out) {
  for (const DimmErrors& dimm : errors_by_dimm(machine, group::dimm_uncorrected)) {
    report_failed_dimm(machine, dimm, out);
  }
  check_memory_counters(machine, false, out);
}

void check_for_corrected_dimm_errors(const Machine& machine, Verdicts& out) {
  for (const DimmErrors& dimm : errors_by_dimm(machine, group::dimm_corrected)) {
    report_weak_dimm(machine, dimm, out);
  }
  check_memory_counters(machine, true, out);
}

}  // namespace topotriage
