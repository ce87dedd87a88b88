#include "analyzer/report/html/fleet_page.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analyzer/report/fleet_report.h"
#include "analyzer/report/html/node_panel.h"
#include "analyzer/report/html/page.h"
#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {
namespace {

using NodePositions = std::vector<size_t>;

// More than these are folded away, so that the next cause stays in sight and a large page opens quickly.
constexpr size_t most_open_tiles = 120;
constexpr size_t most_open_lines = 40;
constexpr size_t most_names_in_line = 12;

Markup folded_list(const std::vector<std::string>& lines) {
  return lines.size() <= most_open_lines ? html_list(lines)
                                         : html_fold(count_of(lines.size(), "line"), html_list(lines));
}

Markup folded_table(const Table& table) {
  return table.size() <= most_open_lines ? html_table(table)
                                         : html_fold(count_of(table.size() - 1, "row"), html_table(table));
}

class FleetPage {
 public:
  FleetPage(const Fleet& fleet, const Rulebook& rulebook)
      : fleet_(fleet), rulebook_(rulebook), notes_(notes_on_nodes(fleet)) {
    for (const FleetMachine& machine : fleet.machines) {
      ++kind_counts_[machine.kind];
    }
  }

  std::string write() const {
    std::vector<std::string> kinds;
    kinds.reserve(kind_counts_.size());
    for (const auto& [kind, count] : kind_counts_) {
      kinds.push_back(fmt::format("{} × {}", count, kind));
    }
    Markup body = html_header("Fleet", list_in_words(kinds), worst_verdict(), fleet_phrase(fleet_));
    body += markup(
        R"(<input id="find" type="search" placeholder="Find a node" aria-label="Find a node" hidden>)");
    if (!fleet_.causes.empty()) {
      body += markup("<p class=\"faint hint\">Open a node for its part, its own fix and the evidence.</p>\n");
    }
    std::vector<FleetCause> causes = fleet_.causes;
    std::ranges::stable_sort(causes, std::greater(),
                             [&](const FleetCause& cause) { return gravity_of(cause); });
    for (const FleetCause& cause : causes) {
      body += cause_group(cause);
    }
    body += groups_without_cause();
    for (const FleetSection& section : history_sections(fleet_, most_names_in_line)) {
      body += html_section(section.title, folded_list(section.lines));
    }
    body += html_section("Differences from the baseline",
                         folded_list(departure_lines(fleet_, most_names_in_line)));
    body += html_section("Outliers", folded_list(outlier_lines(fleet_, most_names_in_line)));
    body += html_section("Problems with the input", folded_table(input_errors()));
    body += html_section("NVLink cliques", folded_table(cliques()));
    for (size_t position = 0; position < fleet_.machines.size(); ++position) {
      body += has_panel(position) ? html_node_panel(position, fleet_.machines[position], notes_[position])
                                  : Markup();
    }
    return html_page(fleet_phrase(fleet_), body);
  }

 private:
  Verdict worst_verdict() const {
    Verdict worst = fleet_.machines.empty() ? Verdict::inconclusive : Verdict::clean;
    for (const FleetMachine& machine : fleet_.machines) {
      worst = std::max(worst, machine.verdict);
    }
    return worst;
  }

  bool has_panel(size_t position) const {
    return fleet_.machines[position].verdict != Verdict::clean || !notes_[position].outliers.empty() ||
           !notes_[position].departures.empty();
  }

  Markup tile(size_t position) const {
    const FleetMachine& machine = fleet_.machines[position];
    Markup content =
        markup("<span class=\"sign\">{}</span> {}", sign_of(machine.verdict), machine.node_name());
    if (kind_counts_.size() > 1 && machine.was_read) {
      content += markup("<small>{}</small>", before(machine.kind, " ("));
    }
    if (const size_t causes = machine.causes().size(); causes > 1) {
      content += markup("<small>{} causes</small>", causes);
    }
    if (const size_t outliers = notes_[position].outliers.size(); outliers > 0) {
      content += markup("<small><b>◆ {}</b></small>", count_of(outliers, "outlier"));
    }
    if (has_panel(position)) {
      content = markup("<a href=\"#node-{}\">{}</a>", position, content);
    }
    return markup("<li class=\"{}\" data-name=\"{}\">{}</li>\n", to_string(machine.verdict),
                  machine.node_name(), content);
  }

  Markup grid(const NodePositions& machines) const {
    Markup tiles;
    for (const size_t position : machines) {
      tiles += tile(position);
    }
    const Markup list = markup("<ul class=\"nodes\">{}</ul>\n", tiles);
    return machines.size() <= most_open_tiles ? list : html_fold(count_of(machines.size(), "node"), list);
  }

  Markup group(Verdict verdict, std::string_view title, const NodePositions& machines,
               const Markup& content) const {
    if (machines.empty()) {
      return {};
    }
    std::vector<std::string> names;
    for (const size_t position : machines) {
      names.push_back(fleet_.machines[position].node_name());
    }
    const Markup hostlist =
        machines.size() == 1 || verdict == Verdict::clean
            ? Markup()
            : html_fold("As a hostlist", html_commands({shell_word(compress_hostlist(names))}));
    return markup("<article class=\"{}\"><h2><span class=\"badge\">{} {}</span> {}</h2>\n{}{}</article>\n",
                  to_string(verdict), sign_of(verdict), count_of(machines.size(), "node"), title, content,
                  hostlist);
  }

  Markup groups_without_cause() const {
    NodePositions silent;
    std::map<Verdict, NodePositions> by_verdict;
    for (size_t position = 0; position < fleet_.machines.size(); ++position) {
      const FleetMachine& machine = fleet_.machines[position];
      if (machine.causes().empty()) {
        (machine.was_read ? by_verdict[machine.verdict] : silent).push_back(position);
      }
    }
    const auto plain_group = [&](Verdict verdict, std::string_view title, std::string_view words,
                                 const NodePositions& machines) {
      return group(verdict, title, machines, markup("<p>{}</p>\n{}", words, grid(machines)));
    };
    Markup groups =
        plain_group(Verdict::inconclusive, "no answer",
                    "These did not answer, or sent nothing that could be read. They may be down.", silent);
    for (const Verdict verdict : {Verdict::fault, Verdict::warning}) {
      groups += plain_group(verdict, "affected", "These suffered from a cause on another host.",
                            by_verdict[verdict]);
    }
    groups += plain_group(Verdict::inconclusive, "inconclusive", "These gave too little for an all-clear.",
                          by_verdict[Verdict::inconclusive]);
    groups +=
        plain_group(Verdict::clean, "clean", "No fault in what was checked.", by_verdict[Verdict::clean]);
    return groups;
  }

  Verdict gravity_of(const FleetCause& cause) const {
    Verdict worst = Verdict::warning;
    for (const size_t position : cause.machines) {
      worst = worsened(worst, fleet_.machines[position].find_cause(cause.code)->severity);
    }
    return worst;
  }

  // One code can call for different things: an Xid 63 is not an Xid 119.
  Markup nodes_by_advice(const FleetCause& cause) const {
    constexpr size_t most_kinds_of_advice = 4;
    std::map<std::pair<Action, std::string>, NodePositions> by_advice;
    for (const size_t position : cause.machines) {
      const FleetFinding& finding = *fleet_.machines[position].find_cause(cause.code);
      by_advice[{finding.action, fix_of(finding)}].push_back(position);
    }
    std::vector<std::pair<std::pair<Action, std::string>, NodePositions>> groups(by_advice.begin(),
                                                                                 by_advice.end());
    std::ranges::stable_sort(groups, std::greater(), [](const auto& entry) { return entry.second.size(); });
    Markup content;
    NodePositions others;
    for (size_t rank = 0; rank < groups.size(); ++rank) {
      const auto& [advice, machines] = groups[rank];
      if (rank < most_kinds_of_advice) {
        content += markup("{}{}", html_advice(advice.first, advice.second), grid(machines));
      } else {
        others.insert(others.end(), machines.begin(), machines.end());
      }
    }
    if (!others.empty()) {
      std::ranges::sort(others);
      content += markup("<p><b>What to do</b> differs among the rest; open a node for its own fix.</p>\n{}",
                        grid(others));
    }
    return content;
  }

  Markup cause_group(const FleetCause& cause) const {
    // A saved report may come from a version with other codes.
    const Rule* rule = rulebook_.find_code(cause.code);
    Markup content = rule == nullptr ? Markup() : markup("<p>{}</p>\n", rule->meaning);
    content += nodes_by_advice(cause);
    return group(gravity_of(cause), cause.code, cause.machines, content);
  }

  Table input_errors() const {
    Table table = {{"Node or file", "Problem", "Details"}};
    for (const FleetMachine& machine : fleet_.machines) {
      for (const InputError& error : machine.errors) {
        table.push_back({machine.was_read ? machine.node_name() : std::string(base_name(machine.input)),
                         std::string(to_string(error.type)), error.message});
      }
    }
    return table.size() == 1 ? Table() : table;
  }

  Table cliques() const {
    Table table = {{"Cluster", "Clique", "Trays", "Nodes"}};
    for (const FleetClique& clique : fleet_.cliques) {
      std::vector<std::string> names;
      names.reserve(clique.machines.size());
      for (const size_t position : clique.machines) {
        names.push_back(fleet_.machines[position].node_name());
      }
      table.push_back({clique.cluster_uuid, clique.clique, std::to_string(names.size()),
                       list_in_words(names, names.size())});
    }
    return table.size() == 1 ? Table() : table;
  }

  const Fleet& fleet_;
  const Rulebook& rulebook_;
  std::vector<NodeNotes> notes_;
  std::map<std::string, size_t> kind_counts_;
};

}  // namespace

std::string fleet_html(const Fleet& fleet, const Rulebook& rulebook) {
  return FleetPage(fleet, rulebook).write();
}

}  // namespace topotriage
