#include "analyzer/report/fleet_report.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzer/compare/diff.h"
#include "analyzer/compare/field_words.h"
#include "analyzer/report/escape.h"
#include "analyzer/report/junit.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string error_phrase(const InputError& error) {
  return fmt::format("{}: {}", to_string(error.type), error.message);
}

std::string machine_names(const Fleet& fleet, const std::vector<size_t>& machines, size_t most) {
  std::vector<std::string> names;
  names.reserve(machines.size());
  for (const size_t machine : machines) {
    names.push_back(fleet.machines[machine].name());
  }
  return list_in_words(names, most);
}

// "; reboot or power-cycle"; empty for a trouble that is no cause.
std::string actions_phrase(const Fleet& fleet, const std::vector<size_t>& machines, const std::string& code) {
  std::set<Action> actions;
  for (const size_t machine : machines) {
    if (const FleetFinding* cause = fleet.machines[machine].find_cause(code)) {
      actions.insert(cause->action);
    }
  }
  std::string phrase;
  for (const Action action : actions) {
    phrase += fmt::format("{} {}", phrase.empty() ? "; action:" : " or", to_string(action));
  }
  return phrase;
}

// The machines of one kind, by root cause.
FleetSection kind_section(const Fleet& fleet, const std::string& kind, const std::vector<size_t>& machines,
                          size_t most_names) {
  FleetSection section{fmt::format("{}: {}", kind, count_of(machines.size(), "machine"))};
  std::map<std::string, std::vector<size_t>> by_trouble;
  size_t clean = 0;
  for (const size_t position : machines) {
    const FleetMachine& machine = fleet.machines[position];
    const std::vector<std::string> causes = machine.causes();
    std::set<std::string> troubles(causes.begin(), causes.end());
    for (const InputError& error : machine.errors) {
      troubles.insert(machine.was_read ? std::string(to_string(error.type)) : error_phrase(error));
    }
    if (troubles.empty() && machine.verdict != Verdict::clean) {
      troubles.emplace(to_string(machine.verdict));
    }
    clean += troubles.empty() ? 1 : 0;
    for (const std::string& trouble : troubles) {
      by_trouble[trouble].push_back(position);
    }
  }
  std::vector<std::pair<std::string, std::vector<size_t>>> groups(by_trouble.begin(), by_trouble.end());
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.second.size(); });
  for (const auto& [trouble, members] : groups) {
    section.lines.push_back(fmt::format("{}: {} ({}){}", count_of(members.size(), "node"), trouble,
                                        machine_names(fleet, members, most_names),
                                        actions_phrase(fleet, members, trouble)));
  }
  if (clean > 0) {
    section.lines.push_back(count_of(clean, "node") + ": clean");
  }
  return section;
}

std::vector<FleetSection> fleet_sections(const Fleet& fleet, bool is_verbose) {
  const size_t most_names = is_verbose ? fleet.machines.size() : 6;
  std::map<std::string, std::vector<size_t>> by_kind;
  for (size_t position = 0; position < fleet.machines.size(); ++position) {
    by_kind[fleet.machines[position].kind].push_back(position);
  }
  std::vector<FleetSection> sections;
  sections.reserve(by_kind.size());
  for (const auto& [kind, machines] : by_kind) {
    sections.push_back(kind_section(fleet, kind, machines, most_names));
  }
  std::ranges::move(history_sections(fleet, most_names), std::back_inserter(sections));
  sections.push_back({"Differences from the baseline", departure_lines(fleet, most_names)});
  sections.push_back({"Outliers", outlier_lines(fleet, most_names)});
  sections.push_back({"NVLink cliques"});
  for (const FleetClique& clique : fleet.cliques) {
    sections.back().lines.push_back(fmt::format(
        "{}.{}: {} ({})", clique.cluster_uuid, clique.clique, count_of(clique.machines.size(), "tray"),
        machine_names(fleet, clique.machines, is_verbose ? most_names : 2)));
  }
  std::erase_if(sections, [](const FleetSection& section) { return section.lines.empty(); });
  constexpr size_t most_lines = 40;
  for (FleetSection& section : sections) {
    if (const size_t size = section.lines.size(); !is_verbose && size > most_lines + 1) {
      section.lines.resize(most_lines);
      section.lines.push_back(fmt::format("and {} more; see --verbose", size - most_lines));
    }
  }
  return sections;
}

std::vector<std::vector<std::string>> outlier_phrases_by_machine(const Fleet& fleet) {
  std::vector<std::vector<std::string>> phrases(fleet.machines.size());
  for (const Outlier& outlier : fleet.outliers) {
    phrases[outlier.machine].push_back(outlier_phrase(outlier));
  }
  return phrases;
}

std::vector<std::string> error_phrases(const FleetMachine& machine) {
  std::vector<std::string> phrases(machine.errors.size());
  std::ranges::transform(machine.errors, phrases.begin(), error_phrase);
  return phrases;
}

// "gpu-off-bus (node17 and node20)", a line for each code.
std::vector<std::string> host_cause_lines(const std::vector<HostCause>& causes, size_t most_names) {
  std::map<std::string, std::vector<std::string>> hosts_by_code;
  for (const HostCause& cause : causes) {
    hosts_by_code[cause.code].push_back(cause.host);
  }
  std::vector<std::string> lines;
  lines.reserve(hosts_by_code.size());
  for (const auto& [code, hosts] : hosts_by_code) {
    lines.push_back(
        fmt::format("{}: {} ({})", count_of(hosts.size(), "node"), code, list_in_words(hosts, most_names)));
  }
  return lines;
}

std::string moved_part_phrase(const MovedPart& part) {
  const std::string move =
      fmt::format("{} moved from {} to {} ({})", part.serial, part.from, part.to, part.subject);
  if (const std::vector<std::string> followed = part.codes_that_followed(); !followed.empty()) {
    return fmt::format("{}, and {} came with it: suspect the part", move, list_in_words(followed));
  }
  const std::string then = part.codes_before.empty() ? "" : "; it had " + list_in_words(part.codes_before);
  const std::string now = part.codes_now.empty() ? "" : "; it now has " + list_in_words(part.codes_now);
  return move + then + now;
}

}  // namespace

std::string fleet_phrase(const Fleet& fleet) {
  std::vector<std::string> counts;
  for (const Verdict verdict : {Verdict::fault, Verdict::warning, Verdict::inconclusive, Verdict::clean}) {
    if (const auto count = std::ranges::count(fleet.machines, verdict, &FleetMachine::verdict); count > 0) {
      counts.push_back(fmt::format("{} {}", count, to_string(verdict)));
    }
  }
  return fmt::format("{}: {}; {}", count_of(fleet.machines.size(), "machine"), fmt::join(counts, ", "),
                     count_of(fleet.outliers.size(), "outlier"));
}

std::string outlier_phrase(const Outlier& outlier) {
  const std::string subject = outlier.device ? fmt::format("{} {} ", outlier.name, *outlier.device) : "";
  const std::string share = fmt::format("{} of {}", outlier.usual_count, outlier.known_count);
  if (outlier.field == presence_field) {
    return fmt::format(
        fmt::runtime(outlier.value == "true" ? "{}is extra; {} lack it" : "{}is missing; {} have it"),
        subject, share);
  }
  if (outlier.field == "responds" && outlier.value == "false") {
    return fmt::format("{}does not respond; {} do", subject, share);
  }
  return fmt::format("{}{} is {}; {} have {}", subject, field_in_words(outlier.field),
                     value_in_words(outlier.field, outlier.value), share,
                     value_in_words(outlier.field, outlier.usual));
}

std::vector<std::string> outlier_lines(const Fleet& fleet, size_t most_names) {
  std::vector<std::string> order;
  std::map<std::string, std::vector<size_t>> by_phrase;
  for (const Outlier& outlier : fleet.outliers) {
    const auto [entry, is_new] = by_phrase.try_emplace(outlier_phrase(outlier));
    entry->second.push_back(outlier.machine);
    if (is_new) {
      order.push_back(entry->first);
    }
  }
  std::vector<std::string> lines;
  lines.reserve(order.size());
  for (const std::string& phrase : order) {
    lines.push_back(fmt::format("{}: {}", machine_names(fleet, by_phrase[phrase], most_names), phrase));
  }
  return lines;
}

std::string departure_phrase(const Departure& departure) {
  const std::string subject =
      departure.device ? fmt::format("{} {} ", departure.name, *departure.device) : "";
  if (departure.field == presence_field) {
    return subject + (departure.value == "true" ? "is extra" : "is missing");
  }
  if (departure.field == "responds" && departure.value == "false") {
    return subject + "does not respond";
  }
  const bool is_other_product = !departure.device && departure.field == "product";
  return fmt::format("{}{} is {}; the baseline has {}{}", subject, field_in_words(departure.field),
                     value_in_words(departure.field, departure.value),
                     value_in_words(departure.field, departure.expected),
                     is_other_product ? ", so nothing else was compared" : "");
}

std::vector<std::string> departure_lines(const Fleet& fleet, size_t most_names) {
  std::vector<std::string> lines;
  lines.reserve(fleet.departures.size());
  for (const auto& [departure, machines] : fleet.departures) {
    lines.push_back(
        fmt::format("{}: {}", machine_names(fleet, machines, most_names), departure_phrase(departure)));
  }
  return lines;
}

std::vector<FleetSection> history_sections(const Fleet& fleet, size_t most_names) {
  if (!fleet.history) {
    return {};
  }
  const FleetHistory& history = *fleet.history;
  std::vector<MovedPart> moved = history.moved;
  std::ranges::stable_partition(moved,
                                [](const MovedPart& part) { return !part.codes_that_followed().empty(); });
  std::vector<std::string> moves(moved.size());
  std::ranges::transform(moved, moves.begin(), moved_part_phrase);
  std::vector<FleetSection> sections = {
      {"New since the earlier runs", host_cause_lines(history.fresh, most_names)},
      {"Returned after being fixed", host_cause_lines(history.returned, most_names)},
      {"Lasting", host_cause_lines(history.lasting, most_names)},
      {"Fixed", host_cause_lines(history.fixed, most_names)},
      {"Not known to be fixed: no answer, or too little in it",
       host_cause_lines(history.unconfirmed, most_names)},
      {"Parts that moved", moves}};
  std::erase_if(sections, [](const FleetSection& section) { return section.lines.empty(); });
  if (sections.empty()) {
    sections.push_back({"Since the earlier runs", {"No fault came or went, and no part moved."}});
  }
  return sections;
}

std::string fleet_text(const Fleet& fleet, TerminalStyle style, bool is_verbose) {
  Terminal out(style);
  out.put(fleet_phrase(fleet), Tone::strong).end_line();
  for (const FleetSection& section : fleet_sections(fleet, is_verbose)) {
    out.end_line().put(section.title, Tone::strong).end_line();
    for (const std::string& line : section.lines) {
      out.put("  ").wrap(line);
    }
  }
  return out.text();
}

std::string fleet_markdown(const Fleet& fleet) {
  std::string text = fmt::format("## {}\n", fleet_phrase(fleet));
  for (const FleetSection& section : fleet_sections(fleet, /*is_verbose=*/true)) {
    text += fmt::format("\n### {}\n\n", escape_markdown(section.title));
    for (const std::string& line : section.lines) {
      text += fmt::format("- {}\n", escape_markdown(line));
    }
  }
  return text;
}

std::string fleet_csv(const Fleet& fleet) {
  const auto list_cell = [](const std::vector<std::string>& items) {
    return csv_cell(fmt::format("{}", fmt::join(items, " | ")));
  };
  const auto outliers = outlier_phrases_by_machine(fleet);
  std::string csv = "input,host,kind,verdict,causes,outliers,errors,action\r\n";
  for (size_t position = 0; position < fleet.machines.size(); ++position) {
    const FleetMachine& machine = fleet.machines[position];
    csv += fmt::format("{},{},{},{},{},{},{},{}\r\n", csv_cell(machine.input),
                       csv_cell(machine.host.value_or("")), csv_cell(machine.kind),
                       to_string(machine.verdict), list_cell(machine.causes()), list_cell(outliers[position]),
                       list_cell(error_phrases(machine)), to_string(machine.action()));
  }
  return csv;
}

std::string fleet_junit(const Fleet& fleet, std::optional<Severity> failing) {
  const auto outliers = outlier_phrases_by_machine(fleet);
  std::vector<JunitCase> cases;
  for (size_t position = 0; position < fleet.machines.size(); ++position) {
    const FleetMachine& machine = fleet.machines[position];
    JunitCase test{.name = machine.input, .details = outliers[position]};
    if (reaches(machine.verdict, failing)) {
      test.outcome = JunitCase::Outcome::failure;
      test.message = list_in_words(machine.causes());
    } else if (machine.verdict == Verdict::inconclusive || !machine.errors.empty()) {
      test.outcome = JunitCase::Outcome::error;
      test.message = machine.errors.empty() ? "inconclusive" : list_in_words(error_phrases(machine));
    }
    cases.push_back(std::move(test));
  }
  return junit_xml("topotriage.fleet", cases);
}

}  // namespace topotriage
