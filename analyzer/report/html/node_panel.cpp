#include "analyzer/report/html/node_panel.h"

#include <algorithm>

#include "analyzer/report/fleet_report.h"
#include "analyzer/report/html/page.h"
#include "parsers/facts/text.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {
namespace {

// One page holds every node, so each gets the most telling of its lines.
constexpr size_t most_panel_findings = 8;
constexpr size_t most_panel_evidence = 4;
constexpr size_t most_panel_notes = 20;

// The end of a path says where in the input; its start would show the reader's own folders.
std::string panel_place(const Evidence& evidence) {
  const std::vector<std::string_view> folders = split(evidence.source, '/');
  const std::string name(base_name(evidence.source));
  if (evidence.line) {
    return fmt::format("{}, line {}", name, *evidence.line);
  }
  const bool is_attribute = folders.size() > 1 && parse_address(folders[folders.size() - 2]);
  return is_attribute ? fmt::format("{}/{}", folders[folders.size() - 2], name) : name;
}

Markup panel_evidence(const std::vector<Evidence>& evidence) {
  Markup lines;
  for (size_t i = 0; i < std::min(evidence.size(), most_panel_evidence); ++i) {
    lines += html_evidence(panel_place(evidence[i]), evidence[i].text);
  }
  if (evidence.size() > most_panel_evidence) {
    lines += markup("<p class=\"faint\">and {} more</p>\n", evidence.size() - most_panel_evidence);
  }
  return lines;
}

Markup panel_finding(const FleetFinding& finding) {
  const FindingDetails details = finding.details ? *finding.details : FindingDetails();
  Markup content = markup("<h3><span class=\"badge\">{}</span> {} <small>{}</small></h3>\n<p>{}</p>\n",
                          to_string(finding.severity), finding.code, details.part, details.words.message);
  content += html_advice(finding.action, fix_of(finding));
  content += html_commands(details.words.commands);
  content += html_boot_argument(details.words.boot_argument);
  content += panel_evidence(details.words.evidence);
  return markup("<div class=\"finding {}\">{}</div>\n", to_string(finding.severity), content);
}

Markup panel_findings(const FleetMachine& machine) {
  const bool has_cause = !machine.causes().empty();
  Markup content;
  size_t shown = 0;
  std::vector<std::string> other_codes;
  for (const FleetFinding& finding : machine.findings) {
    if ((has_cause ? finding.is_cause() : finding.details != nullptr) && shown++ < most_panel_findings) {
      content += panel_finding(finding);
    } else if (finding.is_alarm() && std::ranges::count(other_codes, finding.code) == 0) {
      other_codes.push_back(finding.code);
    }
  }
  if (!other_codes.empty()) {
    content += markup("<p class=\"faint\">Also: {}.</p>\n", list_in_words(other_codes));
  }
  return content;
}

Markup panel_list(std::string_view title, std::vector<std::string> lines) {
  if (const size_t size = lines.size(); size > most_panel_notes) {
    lines.resize(most_panel_notes);
    lines.push_back(fmt::format("and {} more", size - most_panel_notes));
  }
  return lines.empty() ? Markup() : markup("<h3>{}</h3>\n{}", title, html_list(lines));
}

}  // namespace

std::vector<NodeNotes> notes_on_nodes(const Fleet& fleet) {
  std::vector<NodeNotes> notes(fleet.machines.size());
  for (const Outlier& outlier : fleet.outliers) {
    notes[outlier.machine].outliers.push_back(outlier_phrase(outlier));
  }
  for (const auto& [departure, machines] : fleet.departures) {
    const std::string phrase = departure_phrase(departure);
    for (const size_t machine : machines) {
      notes[machine].departures.push_back(phrase);
    }
  }
  return notes;
}

Markup html_node_panel(size_t position, const FleetMachine& machine, const NodeNotes& notes) {
  std::vector<std::string> errors;
  errors.reserve(machine.errors.size());
  for (const InputError& error : machine.errors) {
    errors.push_back(fmt::format("{}: {}", to_string(error.type), error.message));
  }
  Markup content = panel_findings(machine);
  content += panel_list("Problems with the input", errors);
  content += panel_list("Outliers", notes.outliers);
  content += panel_list("Differences from the baseline", notes.departures);
  content +=
      machine.was_read ? markup("<p class=\"faint\">From {}</p>\n", base_name(machine.input)) : Markup();
  return markup(
      "<aside class=\"node {}\" id=\"node-{}\" tabindex=\"-1\"><a class=\"close\" href=\"#closed\">Close</a>"
      "<h2><span class=\"badge\">{} {}</span> {} <small>{}</small></h2>\n{}</aside>\n",
      to_string(machine.verdict), position, sign_of(machine.verdict), to_string(machine.verdict),
      machine.node_name(), machine.kind, content);
}

std::string fix_of(const FleetFinding& finding) {
  if (finding.details) {
    return finding.details->words.fix;
  }
  const Rule* rule = builtin_rulebook().find_code(finding.code);
  return rule == nullptr ? "" : std::string(rule->fix);
}

Markup html_advice(Action action, const std::string& fix) {
  return markup("<p><b>What to do: {}.</b> {}</p>\n", to_string(action), fix);
}

}  // namespace topotriage
