#include "analyzer/report/markdown_report.h"

#include <algorithm>

#include "analyzer/report/escape.h"
#include "analyzer/report/host_table.h"
#include "analyzer/report/job_report.h"
#include "analyzer/report/phrases.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// The fence is longer than any run of backticks inside, so no line can close it.
std::string code_block(const std::vector<std::string>& lines, std::string_view language) {
  std::string body;
  for (const std::string& line : lines) {
    body += printable(line) + "\n";
  }
  std::string fence = "```";
  while (contains(body, fence)) {
    fence += '`';
  }
  return fmt::format("{0}{1}\n{2}{0}\n\n", fence, language, body);
}

Table part_table(const Machine& machine, const Finding& finding) {
  constexpr size_t most_parts = 16;
  const auto known = [](const std::string& text) { return text.empty() ? "not shown" : text; };
  Table table = {{"Part", "Model", "Serial", "Slot", "PCI address"}};
  for (const Address device : finding.devices) {
    const Part part = part_at(machine, device);
    if (table.size() == 1 || (part.name != "port" && table.size() <= most_parts)) {
      table.push_back({part.name, known(part.model), known(part.serial), known(part.slot), part.address});
    }
  }
  return table;
}

std::vector<std::string> evidence_lines(const Diagnosis& diagnosis, size_t position) {
  constexpr size_t most_lines = 12;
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

std::string finding_markdown(const Diagnosis& diagnosis, size_t position) {
  const Finding& finding = diagnosis.findings[position];
  const std::string part = fmt::format("{}", fmt::join(blamed_phrases(diagnosis, finding), ", "));
  std::string text =
      fmt::format("### `{}` ({}){}\n\n{}", finding.code.name, to_string(finding.severity),
                  part.empty() ? "" : ": " + escape_markdown(part), escape_markdown(finding.message));
  if (const std::string consequences = consequences_phrase(diagnosis, position); !consequences.empty()) {
    text += fmt::format(" It led to {}.", escape_markdown(consequences));
  }
  if (const std::string when = when_phrase(finding); !when.empty()) {
    text += fmt::format(" Logged {}.", when);
  }
  text += "\n\n";
  // A vendor may have to replace or reseat these.
  if (!finding.devices.empty() &&
      (finding.blames == Blames::hardware || finding.action >= Action::inspect_hardware)) {
    text += markdown_table(part_table(diagnosis.host_of(finding).machine, finding)) + "\n";
  }
  if (const auto lines = evidence_lines(diagnosis, position); !lines.empty()) {
    text += "**Evidence**\n\n" + code_block(lines, "text");
  }
  text += fmt::format("**What to do.** {}\n\n", escape_markdown(finding.fix));
  return finding.commands.empty() ? text : text + code_block(finding.commands, "sh");
}

std::string job_markdown(const Diagnosis& diagnosis) {
  std::string text = fmt::format(" The job: {}.\n\n", job_subtitle(*diagnosis.job));
  std::string answers;
  for (const auto& [label, answer] : job_answers(diagnosis)) {
    answers += fmt::format("- **{}:** {}\n", label, escape_markdown(answer));
  }
  for (const std::string& part :
       {answers, markdown_table(account_table(*diagnosis.job)), markdown_table(host_table(diagnosis))}) {
    text += part.empty() ? "" : part + "\n";
  }
  return text;
}

std::string input_errors_markdown(const std::vector<InputError>& errors) {
  std::string text;
  for (const InputError& error : errors) {
    text += fmt::format("- `{}`: {}: {}\n", to_string(error.type), escape_markdown(error.source),
                        escape_markdown(error.message));
  }
  return text.empty() ? text : fmt::format("### Problems with what was sent\n\n{}\n", text);
}

std::string open_questions_markdown(const Diagnosis& diagnosis) {
  constexpr size_t most_names = 20;
  std::string text;
  if (const std::vector<std::string> unread = unread_phrases(diagnosis.machine); !unread.empty()) {
    text += fmt::format("### Not read\n\nNothing was recognized in {}.\n\n",
                        escape_markdown(list_in_words(unread, most_names)));
  }
  if (!diagnosis.unchecked.empty()) {
    text += fmt::format("### Not checked\n\nWhat was sent does not show: {}.\n\n",
                        escape_markdown(fmt::format("{}", fmt::join(diagnosis.unchecked, "; "))));
  }
  if (diagnosis.window.is_set()) {
    text += fmt::format("Left out: {}.\n\n", window_phrase(diagnosis.window));
  }
  if (!diagnosis.requests.empty()) {
    text += "Please send the output of:\n\n" + code_block(diagnosis.requests, "sh");
  }
  if (!diagnosis.requests_without_collector.empty()) {
    text += "Or, without our collector script:\n\n" + code_block(diagnosis.requests_without_collector, "sh");
  }
  return text;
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
  const Machine& machine = diagnosis.machine;
  std::string text =
      fmt::format("## {}: {}\n\nResult: {}.", escape_markdown(title_phrase(diagnosis, "Diagnosis")),
                  to_string(diagnosis.verdict), verdict_phrase(diagnosis));
  if (diagnosis.job) {
    text += job_markdown(diagnosis);
  } else if (diagnosis.hosts.empty()) {
    text += fmt::format(" Machine: {}. Topology: {}.\n\n", escape_markdown(machine_phrase(machine)),
                        escape_markdown(topology_phrase(machine)));
  } else {
    text += fmt::format("\n\n{}\n", markdown_table(host_table(diagnosis)));
  }
  text += input_errors_markdown(machine.errors);
  for (size_t position = 0; position < diagnosis.findings.size(); ++position) {
    if (!diagnosis.findings[position].caused_by) {
      text += finding_markdown(diagnosis, position);
    }
  }
  text += open_questions_markdown(diagnosis);
  text.pop_back();
  return text;
}

}  // namespace topotriage
