#include "analyzer/report/markdown_report.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzer/report/escape.h"
#include "analyzer/report/file_names.h"
#include "analyzer/report/host_table.h"
#include "analyzer/report/job_report.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/question_phrases.h"
#include "analyzer/report/summary.h"
#include "analyzer/rules/core/sentences.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// The fence is longer than any run of backticks inside, so no line can close it.
std::string code_block(const std::vector<std::string>& lines, std::string_view language,
                       std::string_view indent = "") {
  std::string body;
  for (const std::string& line : lines) {
    body += fmt::format("{}{}\n", indent, printable(line));
  }
  std::string fence = "```";
  while (contains(body, fence)) {
    fence += '`';
  }
  return fmt::format("{3}{0}{1}\n{2}{3}{0}\n\n", fence, language, body, indent);
}

// A sentence that only goes on from the one before it is no step of its own.
std::vector<std::string> steps_of_fix(std::string_view fix) {
  std::vector<std::string> steps;
  for (const std::string_view sentence : sentences_of(fix)) {
    const auto begins_with = [&](std::string_view start) { return sentence.starts_with(start); };
    constexpr std::array sequels = {"It ", "That ",  "This ",     "They ",  "The ",    "A ",
                                    "An ", "If not", "Otherwise", "Until ", "Mostly ", "Or "};
    if (!steps.empty() && std::ranges::any_of(sequels, begins_with)) {
      steps.back() += fmt::format(" {}", sentence);
    } else {
      steps.emplace_back(sentence);
    }
  }
  return steps;
}

// The commands do what the fix says first, so they come before its "If it recurs".
std::string steps_markdown(const Finding& finding) {
  const std::vector<std::string> steps = steps_of_fix(finding.fix);
  if (steps.empty()) {
    return finding.commands.empty() ? "" : code_block(finding.commands, "sh");
  }
  const auto fallback = std::find_if(steps.begin() + 1, steps.end(),
                                     [](const std::string& step) { return step.starts_with("If "); });
  std::string text;
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    const std::string number = fmt::format("{}. ", step - steps.begin() + 1);
    text += fmt::format("{}{}\n", number, escape_markdown(*step));
    if (step + 1 == fallback && !finding.commands.empty()) {
      text += "\n" + code_block(finding.commands, "sh", std::string(number.size(), ' '));
    }
  }
  return text.ends_with("\n\n") ? text : text + "\n";
}

// Empty if it would tell no more than the heading does.
Table part_table(const Machine& machine, const Finding& finding) {
  constexpr size_t most_parts = 16;
  Table table = {{"Part", "Model", "Serial", "Slot", "PCI address"}};
  for (const Address device : finding.devices) {
    const Part part = part_at(machine, device);
    if (table.size() == 1 || (part.name != "port" && table.size() <= most_parts)) {
      table.push_back({part.name, part.model, part.serial, part.slot, part.address});
    }
  }
  drop_empty_columns(table);
  return table.size() > 2 || (table.size() == 2 && table.front().size() > 2) ? table : Table();
}

std::vector<std::string> evidence_lines(const Diagnosis& diagnosis, size_t position) {
  constexpr size_t most_lines = 8;
  std::vector<Evidence> evidence = diagnosis.findings[position].evidence;
  for (const Finding* consequence : diagnosis.consequences_of(position)) {
    if (!consequence->evidence.empty() && std::ranges::count(evidence, consequence->evidence.front()) == 0) {
      evidence.push_back(consequence->evidence.front());
    }
  }
  evidence.resize(std::min(evidence.size(), most_lines));
  std::vector<std::string> lines;
  lines.reserve(evidence.size());
  for (const Evidence& item : evidence) {
    lines.push_back(fmt::format("{}: {}", place_phrase(diagnosis.machine, item), item.text));
  }
  return lines;
}

std::string finding_heading(const Diagnosis& diagnosis, const Finding& finding) {
  const std::string_view kind = finding.severity == Severity::error     ? "Error"
                                : finding.severity == Severity::warning ? "Warning"
                                                                        : "Note";
  const std::string part = fmt::format("{}", fmt::join(blamed_phrases(diagnosis, finding), ", "));
  return fmt::format("### {}: `{}`{}\n\n", kind, finding.code.name,
                     part.empty() ? "" : fmt::format(" ({})", escape_markdown(part)));
}

std::string finding_markdown(const Diagnosis& diagnosis, size_t position) {
  const Finding& finding = diagnosis.findings[position];
  std::string text = finding_heading(diagnosis, finding) + escape_markdown(finding.message);
  text += text.ends_with('.') ? "" : ".";
  if (const std::string when = when_phrase(finding); !when.empty()) {
    text += fmt::format(" This was logged {} {}.", contains(when, " to ") ? "from" : "on", when);
  }
  if (const std::string consequences = consequences_phrase(diagnosis, position); !consequences.empty()) {
    text += fmt::format(" These followed from it: {}.", escape_markdown(consequences));
  }
  text += "\n\n";
  // A vendor may have to replace or reseat these.
  if (finding.blames == Blames::hardware || finding.action >= Action::inspect_hardware) {
    const std::string parts = markdown_table(part_table(diagnosis.host_of(finding).machine, finding));
    text += parts.empty() ? "" : parts + "\n";
  }
  if (const auto lines = evidence_lines(diagnosis, position); !lines.empty()) {
    text += "**Evidence**\n\n" + code_block(lines, "text");
  }
  const std::string steps = steps_markdown(finding);
  return steps.empty() ? text : text + "**What to do**\n\n" + steps;
}

// Beside an alarm, a note gets one line.
std::string findings_markdown(const Diagnosis& diagnosis) {
  const ShownFindings shown = findings_to_show(diagnosis);
  std::string text;
  std::string notes;
  for (const size_t position : shown.positions) {
    const Finding& finding = diagnosis.findings[position];
    if (finding.severity != Severity::info || position == 0 || diagnosis.verdict < Verdict::warning ||
        !diagnosis.consequences_of(position).empty()) {
      text += finding_markdown(diagnosis, position);
      continue;
    }
    const std::string part = fmt::format("{}", fmt::join(blamed_phrases(diagnosis, finding), ", "));
    notes += fmt::format("- {}{}{}\n", escape_markdown(part), part.empty() ? "" : ": ",
                         escape_markdown(finding.message));
  }
  for (const auto& [code, count] : shown.left_out) {
    notes += fmt::format("- The hosts above have {} of `{}`.\n", count_of(count, "more finding"), code.name);
  }
  return notes.empty() ? text : fmt::format("{}### Also seen\n\n{}\n", text, notes);
}

std::string job_markdown(const Diagnosis& diagnosis) {
  std::string answers;
  for (const auto& [label, answer] : job_answers(diagnosis)) {
    // What happened and what to do follow in full.
    if (label == "where" || label == "blames") {
      answers +=
          fmt::format("- **{}:** {}\n", label == "where" ? "Where" : "At fault", escape_markdown(answer));
    }
  }
  const std::string account = markdown_table(account_table(*diagnosis.job));
  return (answers.empty() ? "" : answers + "\n") + (account.empty() ? "" : account + "\n");
}

std::string opening_markdown(const Diagnosis& diagnosis) {
  const std::string subtitle = escape_markdown(subtitle_phrase(diagnosis));
  std::string text = fmt::format("## {}: {}\n\n", escape_markdown(title_phrase(diagnosis, "Diagnosis")),
                                 to_string(diagnosis.verdict));
  text += fmt::format("We have read what you sent{}{}. ", diagnosis.job ? " about the job" : "",
                      subtitle.empty() ? "" : fmt::format(" ({})", subtitle));
  text += verdict_sentences(diagnosis) + "\n\n";
  if (diagnosis.job) {
    text += job_markdown(diagnosis);
  }
  return diagnosis.hosts.empty() ? text : text + markdown_table(host_table(diagnosis)) + "\n";
}

std::string limits_markdown(const Diagnosis& diagnosis) {
  constexpr size_t most_names = 20;
  const Machine& machine = diagnosis.machine;
  std::string text;
  for (size_t i = 0; i < std::min(machine.errors.size(), most_names); ++i) {
    text += fmt::format("- {} (`{}`).\n", escape_markdown(input_error_phrase(machine, machine.errors[i])),
                        to_string(machine.errors[i].type));
  }
  if (machine.errors.size() > most_names) {
    text += fmt::format("- The files have {} like these.\n",
                        count_of(machine.errors.size() - most_names, "more problem"));
  }
  if (const auto unread = unread_phrases(machine, FileNames::short_names); !unread.empty()) {
    text += fmt::format("- We found nothing that we can read in these files: {}.\n",
                        escape_markdown(list_in_words(unread, most_names)));
  }
  if (diagnosis.window.is_set()) {
    text += fmt::format("- We left out {}.\n", window_phrase(diagnosis.window));
  }
  if (const std::vector<std::string>& unchecked = diagnosis.questions.unchecked;
      !unchecked.empty() && diagnosis.verdict < Verdict::warning) {
    text += fmt::format("- What you sent did not let us check these: {}.\n",
                        escape_markdown(list_in_words(unchecked, unchecked.size())));
  }
  return text.empty() ? text : fmt::format("### What we could not check\n\n{}\n", text);
}

std::string questions_markdown(const Diagnosis& diagnosis) {
  const Questions& questions = diagnosis.questions;
  const std::string where = escape_markdown(where_to_ask_phrase(diagnosis));
  std::string text;
  if (!questions.commands.empty()) {
    text += fmt::format("Please run {}{} and send us the output:\n\n",
                        questions.commands.size() == 1 ? "this" : "these",
                        escape_markdown(where_to_run_commands(diagnosis)));
    text += code_block(commands_to_ask_for(questions), "sh");
  }
  if (questions.offers_collector) {
    text += text.empty()
                ? fmt::format("Please run our collector{} and send us the file that it writes.", where)
                : "Or run our collector, and send us the one file that it writes.";
    text +=
        " It is a shell script that only reads. Any copy of topotriage prints it, and we will send it if you "
        "have none.\n\n" +
        code_block(collector_commands(), "sh");
  }
  return text.empty() ? text : "### What to send\n\n" + text;
}

}  // namespace

std::string markdown_table(const Table& table) {
  std::string text;
  for (const std::vector<std::string>& row : table) {
    for (const std::string& cell : row) {
      text += fmt::format("| {} ", escape_markdown(cell));
    }
    text += "|\n";
    if (&row == &table.front()) {
      text += fmt::format("|{}|\n", fmt::join(std::vector<std::string_view>(row.size(), "---"), "|"));
    }
  }
  return text;
}

std::string markdown_report(const Diagnosis& diagnosis) {
  std::string text = opening_markdown(diagnosis) + findings_markdown(diagnosis) + limits_markdown(diagnosis) +
                     questions_markdown(diagnosis);
  text.pop_back();
  return text;
}

}  // namespace topotriage
