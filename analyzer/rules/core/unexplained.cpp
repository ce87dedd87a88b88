#include "analyzer/rules/core/unexplained.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <vector>

#include "analyzer/rules/core/incidents.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool is_near_in_file(const LogEvent& line, const LogEvent& fault) {
  constexpr uint64_t near_lines = 60;
  const uint64_t at = line.first.evidence.line.value_or(0);
  return line.first.evidence.source == fault.first.evidence.source &&
         at + near_lines >= fault.first.evidence.line.value_or(0) &&
         at <= fault.last.evidence.line.value_or(0) + near_lines;
}

bool comes_with(const LogEvent& line, const LogEvent& fault) {
  constexpr double near_seconds = 120;
  const bool share_a_clock = seconds_between(line.first.when, fault.first.when).has_value();
  return share_a_clock ? are_close_in_time(line, fault, near_seconds) : is_near_in_file(line, fault);
}

LogEvents events_of_alarms(const VerdictsByCode& all) {
  constexpr size_t enough_events = 1000;
  LogEvents events;
  for (const auto& [code, verdicts] : all) {
    for (const Finding& finding : verdicts.findings) {
      for (const LogEvent& event : finding.events) {
        if ((finding.severity != Severity::info || finding.is_history) && events.size() < enough_events) {
          events.push_back(&event);
        }
      }
    }
  }
  return events;
}

// In the order of their first lines.
std::vector<LogEvents> unexplained_by_shape(const Machine& machine, const LogEvents& faults) {
  const bool shows_latest_boot = !machine.timeline.kernel_logs.empty();
  std::map<std::string_view, size_t> position_of_shape;
  std::vector<LogEvents> shapes;
  for (const LogEvent* line : machine.timeline.of_kind(event::unexplained)) {
    const bool is_over = line->boot < 0 && shows_latest_boot;
    if (is_over ||
        std::ranges::any_of(faults, [&](const LogEvent* fault) { return comes_with(*line, *fault); })) {
      continue;
    }
    const size_t position = position_of_shape.try_emplace(line->variant, shapes.size()).first->second;
    shapes.resize(std::max(shapes.size(), position + 1));
    shapes[position].push_back(line);
  }
  return shapes;
}

FindingBuilder report_lines(const LogEvents& lines, Verdicts& out) {
  constexpr size_t most_lines = 6;
  const FindingBuilder builder = out.fail(Subject::host());
  for (const LogEvent* line : lines) {
    builder.finding().events.push_back(*line);
    if (builder.finding().evidence.size() < most_lines) {
      builder.cite(line->first.evidence);
    }
  }
  return builder.cite(lines.back()->last.evidence);
}

}  // namespace

void add_unexplained_errors(const Machine& machine, VerdictsByCode& all) {
  constexpr size_t most_findings = 5;
  Verdicts& out = all.at(code::unexplained_error);
  const std::vector<LogEvents> shapes = unexplained_by_shape(machine, events_of_alarms(all));
  LogEvents further;
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (i < most_findings) {
      const uint64_t count = Incident{.events = shapes[i]}.count();
      report_lines(shapes[i], out)
          .say("No rule knows this line{}: \"{}\"", count > 1 ? fmt::format(", logged {} times", count) : "",
               logged_detail(*shapes[i].front(), "text"));
    } else {
      std::ranges::copy(shapes[i], std::back_inserter(further));
    }
  }
  if (!further.empty()) {
    report_lines(further, out)
        .say("The log has {} that no rule knows.",
             count_of(shapes.size() - most_findings, "more kind of serious line",
                      "more kinds of serious line"));
  }
}

}  // namespace topotriage
