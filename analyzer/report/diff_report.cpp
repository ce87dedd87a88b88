#include "analyzer/report/diff_report.h"

#include <fmt/ranges.h>

#include "analyzer/compare/field_words.h"
#include "analyzer/compare/json_value.h"
#include "analyzer/report/escape.h"
#include "analyzer/report/junit.h"
#include "analyzer/report/markdown_report.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string difference_phrase(const Difference& difference) {
  const std::string extent = fmt::format("{} compared", count_of(difference.fields_compared, "setting"));
  if (difference.is_empty()) {
    return difference.fields_compared == 0 ? "The two sides show nothing in common, so nothing was compared"
                                           : "No difference in what both sides show; " + extent;
  }
  return fmt::format("{}, {} and {} resolved; {}", count_of(difference.changes.size(), "change"),
                     count_of(difference.new_findings.size(), "new finding"),
                     difference.resolved_findings.size(), extent);
}

std::string host_prefix(const std::string& host) {
  return host.empty() ? "" : host + ": ";
}

Table change_table(const Difference& difference) {
  Table table = {{"Device", "Setting", "Before", "After"}};
  for (const Change& change : difference.changes) {
    table.push_back({host_prefix(change.host) +
                         (change.device ? fmt::format("{} {}", *change.device, change.name) : change.name),
                     field_in_words(change.field), value_in_words(change.field, change.before),
                     value_in_words(change.field, change.after)});
  }
  return difference.changes.empty() ? Table() : table;
}

// A label and a text for each finding, and for what could not be compared.
std::vector<std::pair<std::string, std::string>> difference_notes(const Difference& difference) {
  std::vector<std::pair<std::string, std::string>> notes;
  const auto add_findings = [&](const char* label, const std::vector<SnapshotFinding>& findings,
                                const char* remark) {
    for (const SnapshotFinding& finding : findings) {
      std::vector<std::string> devices;
      devices.reserve(finding.devices.size());
      for (const Address device : finding.devices) {
        devices.push_back(to_string(device));
      }
      notes.emplace_back(label, fmt::format("{}{} ({}) {}{}", host_prefix(finding.host), finding.code,
                                            to_string(finding.severity), list_in_words(devices, 3), remark));
    }
  };
  for (const InputError& error : difference.errors) {
    notes.emplace_back("Input",
                       fmt::format("{}: {}: {}", to_string(error.type), error.source, error.message));
  }
  add_findings("New", difference.new_findings, "");
  add_findings("Resolved", difference.resolved_findings, "");
  add_findings("Unknown", difference.unsettled_findings, " is not checked in the second input");
  if (!difference.unseen_devices.empty()) {
    notes.emplace_back("Unknown", fmt::format("the second input cannot show {} of the first",
                                              count_of(difference.unseen_devices.size(), "device")));
  }
  std::vector<std::string> fields;
  fields.reserve(difference.unseen_fields.size());
  for (const std::string& field : difference.unseen_fields) {
    fields.push_back(field_in_words(field));
  }
  if (!fields.empty()) {
    notes.emplace_back("Unknown", "only one side shows " + list_in_words(fields, 12));
  }
  return notes;
}

Json compared_findings_json(const std::vector<SnapshotFinding>& findings) {
  return json_list(findings, [](const SnapshotFinding& finding) {
    return Json{{"code", finding.code},
                {"severity", to_string(finding.severity)},
                {"devices", finding.devices},
                {"host", or_null(finding.host)}};
  });
}

Json change_json(const Change& change) {
  return {{"subject", change.device ? to_string(*change.device) : "host"},
          {"name", change.name},
          {"field", change.field},
          {"before", field_value_json(change.field, change.before)},
          {"after", field_value_json(change.field, change.after)},
          {"host", or_null(change.host)}};
}

}  // namespace

std::string diff_text(const Difference& difference, const std::string& title, TerminalStyle style) {
  constexpr size_t label_width = 10;
  Terminal out(style);
  out.put(title, Tone::strong)
      .put(difference.has_several_hosts ? "   several hosts, paired by name"
           : difference.is_same_host    ? "   one host"
                                        : "   not known to be one host, so serials are left out",
           Tone::faint)
      .end_line();
  out.put(difference_phrase(difference),
          difference.is_empty() && difference.errors.empty() ? Tone::good : Tone::doubtful)
      .end_line();
  const auto notes = difference_notes(difference);
  if (!notes.empty()) {
    out.end_line();
  }
  for (const auto& [label, text] : notes) {
    out.put(label, Tone::strong, label_width).wrap(text);
  }
  if (!difference.changes.empty()) {
    out.end_line().table(change_table(difference), 0);
  }
  return out.text();
}

std::string diff_markdown(const Difference& difference, const std::string& title) {
  std::string text = fmt::format("## {}\n\n{}.\n\n", escape_markdown(title), difference_phrase(difference));
  for (const auto& [label, note] : difference_notes(difference)) {
    text += fmt::format("- **{}:** {}\n", label, escape_markdown(note));
  }
  return text + "\n" + markdown_table(change_table(difference));
}

std::string diff_junit(const Difference& difference, const std::string& title) {
  JunitCase test{title, difference.is_empty() ? JunitCase::Outcome::passed : JunitCase::Outcome::failure,
                 difference_phrase(difference)};
  for (const auto& [label, note] : difference_notes(difference)) {
    test.details.push_back(fmt::format("{}: {}", label, note));
  }
  for (const std::vector<std::string>& row : change_table(difference)) {
    test.details.push_back(fmt::format("{}", fmt::join(row, " | ")));
  }
  if (difference.is_empty() && !difference.errors.empty()) {
    test.outcome = JunitCase::Outcome::error;
  }
  return junit_xml("topotriage.diff", {test});
}

std::string diff_json(const Difference& difference) {
  Json report;
  report["schema"] = report_schema;
  report["same_host"] = difference.is_same_host;
  report["changes"] = json_list(difference.changes, change_json);
  report["findings"] = {{"new", compared_findings_json(difference.new_findings)},
                        {"resolved", compared_findings_json(difference.resolved_findings)}};
  report["unknown"] = {{"findings", compared_findings_json(difference.unsettled_findings)},
                       {"devices", json_list(difference.unseen_devices,
                                             [](const SnapshotDevice& device) { return device.address; })},
                       {"fields", difference.unseen_fields}};
  report["errors"] = difference.errors;
  return json_text(report);
}

}  // namespace topotriage
