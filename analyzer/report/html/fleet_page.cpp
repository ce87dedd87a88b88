#include "analyzer/report/html/fleet_page.h"

#include <algorithm>

#include "analyzer/report/fleet_report.h"
#include "analyzer/report/html/page.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

class FleetPage {
 public:
  FleetPage(const Fleet& fleet, const Rulebook& rulebook)
      : fleet_(fleet), rulebook_(rulebook), outlier_counts_(fleet.machines.size()) {
    for (const Outlier& outlier : fleet.outliers) {
      ++outlier_counts_[outlier.machine];
    }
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
    for (const FleetCause& cause : fleet_.causes) {
      body += cause_grid(cause);
    }
    body += grid(Verdict::inconclusive, "inconclusive",
                 markup("<p>No fault was seen, but these gave too little for an all-clear.</p>"),
                 without_cause(/*is_clean=*/false));
    body += grid(Verdict::clean, "clean", markup("<p>No fault in what was checked.</p>"),
                 without_cause(/*is_clean=*/true));
    body += html_section("Outliers", html_list(outlier_lines(fleet_, fleet_.machines.size())));
    body += html_section("Problems with the input", html_table(input_errors()));
    body += html_section("NVLink cliques", html_table(cliques()));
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

  std::vector<size_t> without_cause(bool is_clean) const {
    std::vector<size_t> positions;
    for (size_t position = 0; position < fleet_.machines.size(); ++position) {
      const FleetMachine& machine = fleet_.machines[position];
      if (machine.causes.empty() && (machine.verdict == Verdict::clean) == is_clean) {
        positions.push_back(position);
      }
    }
    return positions;
  }

  Markup tile(size_t position) const {
    const FleetMachine& machine = fleet_.machines[position];
    Markup notes;
    if (kind_counts_.size() > 1) {
      notes += markup("<small>{}</small>", before(machine.kind, " ("));
    }
    if (machine.causes.size() > 1) {
      notes += markup("<small>{} causes</small>", machine.causes.size());
    }
    if (outlier_counts_[position] > 0) {
      notes += markup("<small><b>◆ {}</b></small>", count_of(outlier_counts_[position], "outlier"));
    }
    return markup("<li class=\"{}\" title=\"{}: {}\"><span class=\"sign\">{}</span> {}{}</li>\n",
                  to_string(machine.verdict), machine.input, to_string(machine.verdict),
                  sign_of(machine.verdict), machine.host.value_or(std::string(base_name(machine.input))),
                  notes);
  }

  Markup grid(Verdict verdict, std::string_view title, const Markup& words,
              const std::vector<size_t>& machines) const {
    Markup tiles;
    for (const size_t position : machines) {
      tiles += tile(position);
    }
    return machines.empty() ? tiles
                            : markup(
                                  "<article class=\"{}\"><h2><span class=\"badge\">{} {}</span> {}</h2>\n"
                                  "{}<ul class=\"nodes\">{}</ul></article>\n",
                                  to_string(verdict), sign_of(verdict), count_of(machines.size(), "node"),
                                  title, words, tiles);
  }

  // A node's verdict tells how grave a cause is only where the node has no other.
  Verdict gravity_of(const FleetCause& cause, const Rule* rule) const {
    std::optional<Verdict> worst;
    for (const size_t position : cause.machines) {
      if (const FleetMachine& machine = fleet_.machines[position]; machine.causes.size() == 1) {
        worst = std::max(worst.value_or(machine.verdict), machine.verdict);
      }
    }
    return worst.value_or(rule != nullptr && rule->severity == Severity::error ? Verdict::fault
                                                                               : Verdict::warning);
  }

  Markup cause_grid(const FleetCause& cause) const {
    // A saved report may come from a version with other codes.
    const Rule* rule = rulebook_.find_code(cause.code);
    const Markup words = rule == nullptr
                             ? Markup()
                             : markup("<p>{}</p><p><b>What to do.</b> {}</p>", rule->meaning, rule->fix);
    return grid(gravity_of(cause, rule), cause.code, words, cause.machines);
  }

  Table input_errors() const {
    Table table = {{"Input", "Problem", "Details"}};
    for (const FleetMachine& machine : fleet_.machines) {
      for (const InputError& error : machine.errors) {
        table.push_back({machine.input, std::string(to_string(error.type)), error.message});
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
        names.push_back(fleet_.machines[position].name());
      }
      table.push_back({clique.cluster_uuid, clique.clique, std::to_string(names.size()),
                       list_in_words(names, names.size())});
    }
    return table.size() == 1 ? Table() : table;
  }

  const Fleet& fleet_;
  const Rulebook& rulebook_;
  std::vector<size_t> outlier_counts_;
  std::map<std::string, size_t> kind_counts_;
};

}  // namespace

std::string fleet_html(const Fleet& fleet, const Rulebook& rulebook) {
  return FleetPage(fleet, rulebook).write();
}

}  // namespace topotriage
