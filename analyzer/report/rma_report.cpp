#include "analyzer/report/rma_report.h"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "analyzer/report/escape.h"
#include "analyzer/report/phrases.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

using LabelledValues = std::vector<std::pair<std::string, std::string>>;

std::string name_of_suspect(const SuspectPart& part) {
  const auto named = [&](std::string_view noun) {
    return part.name.empty() || part.name == noun ? std::string(noun) : fmt::format("{} {}", noun, part.name);
  };
  switch (part.kind) {
    case PartKind::cable:
      return part.name.empty() ? "Cable" : "Cable at " + part.name;
    case PartKind::dimm:
      return named("DIMM");
    case PartKind::power_supply:
      return named("Power supply");
    case PartKind::nic:
      return named("NIC");
    default:
      return part.name.empty() ? "A part that the input does not name" : part.name;
  }
}

// "GPU 4 (0000:9b:00.0) in node17: replace"
std::string heading_of_suspect(const SuspectPart& part) {
  return fmt::format(
      "{}{}{}: {}", name_of_suspect(part), part.address ? fmt::format(" ({})", *part.address) : "",
      part.host.empty() ? "" : " in " + part.host, part.action() == Action::replace ? "replace" : "inspect");
}

LabelledValues identity_of_suspect(const SuspectPart& part) {
  const Host& host = part.machine->host;
  const bool is_gpu = part.kind == PartKind::gpu;
  LabelledValues values = {{"Model", part.model},
                           {"Serial", part.serial},
                           {is_gpu ? "UUID" : "GUID", part.uuid},
                           {"Part number", part.part_number},
                           {"Board part", part.board_part_number},
                           {is_gpu ? "VBIOS" : "Firmware", part.firmware},
                           {"InfoROM", part.inforom},
                           {"Slot", part.slot},
                           {"Module id", part.module_id ? std::to_string(*part.module_id) : ""},
                           {"Driver", is_gpu && host.driver_version ? host.driver_version->value : ""},
                           {"Server", host.product.value_or("")},
                           {"BIOS", host.bios_version.value_or("")}};
  std::erase_if(values, [](const auto& value) { return value.second.empty(); });
  return values;
}

std::string criteria_phrase(const SuspectPart& part) {
  if (part.criteria.empty()) {
    return "No published criteria for a return are known for this kind of part; its vendor decides.";
  }
  const auto rules_that_are = [&](std::optional<bool> state, std::string_view joint) {
    std::vector<std::string_view> rules;
    for (const ReturnCriterion& criterion : part.criteria) {
      if (criterion.is_met == state) {
        rules.push_back(criterion.rule);
      }
    }
    return fmt::format("{}", fmt::join(rules, joint));
  };
  const std::optional<bool> is_met = part.meets_criteria();
  if (is_met == true) {
    return fmt::format("NVIDIA's criteria for a return are met: {}.", rules_that_are(true, ", and "));
  }
  const std::string judged =
      is_met == false ? fmt::format("are not met: they ask that {}", rules_that_are(false, ", or that "))
                      : fmt::format("cannot be judged: the input does not show whether {}",
                                    rules_that_are(std::nullopt, ", or whether "));
  return fmt::format("NVIDIA's field diagnostic decides on any fault but worn memory, whose criteria {}.",
                     judged);
}

// What one command gets is asked for together. The second of each pair is the command.
LabelledValues requests_of_suspect(const SuspectPart& part) {
  std::vector<std::pair<std::vector<std::string>, std::string>> by_command;
  for (const MissingDetail& detail : part.missing) {
    auto known =
        std::ranges::find(by_command, detail.command, [](const auto& entry) { return entry.second; });
    if (known == by_command.end() || detail.command.empty()) {
      known = by_command.insert(by_command.end(), {{}, detail.command});
    }
    known->first.emplace_back(detail.what);
  }
  LabelledValues requests;
  for (const auto& [wanted, command] : by_command) {
    requests.emplace_back(list_in_words(wanted), command);
  }
  return requests;
}

// "2026-03-02 03:12:07, dmesg.txt, line 4, 12 times", and the line.
LabelledValues errors_of_suspect(const SuspectPart& part) {
  constexpr size_t most_errors = 12;
  const std::vector<PartError> errors = errors_of_part(part);
  LabelledValues lines;
  for (const PartError& error : errors) {
    if (lines.size() == most_errors) {
      lines.emplace_back(fmt::format("and {} more", errors.size() - most_errors), "");
      break;
    }
    std::vector<std::string> words = {moment_phrase(error.when),
                                      std::string(base_name(error.evidence.source))};
    if (const auto line = line_in_file(error.evidence, part.machine->sources)) {
      words.push_back(fmt::format("line {}", *line));
    }
    words.push_back(error.count > 1 ? fmt::format("{} times", error.count) : "");
    std::erase(words, "");
    lines.emplace_back(fmt::format("{}", fmt::join(words, ", ")),
                       fmt::format("{}", fmt::join(split_words(error.evidence.text), " ")));
  }
  return lines;
}

std::string no_part_phrase(const Diagnosis& diagnosis) {
  switch (diagnosis.verdict) {
    case Verdict::clean:
      return "No part to inspect or replace: no fault was found.";
    case Verdict::inconclusive:
      return "No part to inspect or replace was found, but the input shows too little to clear any.";
    default:
      return fmt::format("No part to inspect or replace: the first finding is {}, which calls for neither.",
                         diagnosis.findings.front().code.name);
  }
}

void write_suspect(const SuspectPart& part, Terminal& out) {
  constexpr size_t label_width = 15;
  const auto start = [&](std::string_view label) -> Terminal& {
    return out.put(fmt::format("  {}", label), Tone::faint, label_width);
  };
  const auto write_pairs = [&](std::string_view label, const LabelledValues& pairs) {
    for (const auto& [words, line] : pairs) {
      start(std::exchange(label, "")).wrap(words);
      if (!line.empty()) {
        start("").put("  ").put(line, Tone::strong).end_line();
      }
    }
  };
  out.put(heading_of_suspect(part), part.action() == Action::replace ? Tone::bad : Tone::doubtful).end_line();
  for (const auto& [label, value] : identity_of_suspect(part)) {
    start(label).wrap(value);
  }
  std::string_view label = "Faults";
  for (const Finding* finding : part.findings) {
    start(std::exchange(label, "")).wrap(fmt::format("{}: {}", finding->code.name, finding->message));
  }
  write_pairs("Errors", errors_of_suspect(part));
  start("Criteria").wrap(criteria_phrase(part));
  write_pairs("Still to get", requests_of_suspect(part));
}

// The marks are longer than any run of backticks inside, so nothing can end the span.
std::string markdown_code_span(std::string_view text) {
  const std::string shown = printable(text);
  std::string marks = "`";
  while (contains(shown, marks)) {
    marks += '`';
  }
  return fmt::format("{0}{1}{2}{1}{0}", marks, marks.size() > 1 ? " " : "", shown);
}

std::string markdown_pairs(std::string_view heading, const LabelledValues& pairs) {
  std::string text = pairs.empty() ? "" : fmt::format("\n**{}**\n\n", heading);
  for (const auto& [words, line] : pairs) {
    text +=
        fmt::format("- {}{}\n", escape_markdown(words), line.empty() ? "" : ": " + markdown_code_span(line));
  }
  return text;
}

std::string suspect_markdown(const SuspectPart& part) {
  std::string text = fmt::format("## {}\n\n", escape_markdown(heading_of_suspect(part)));
  if (const LabelledValues identity = identity_of_suspect(part); !identity.empty()) {
    text += "| Field | Value |\n|---|---|\n";
    for (const auto& [label, value] : identity) {
      text += fmt::format("| {} | {} |\n", label, escape_markdown(value));
    }
    text += "\n";
  }
  text += "**Faults**\n\n";
  for (const Finding* finding : part.findings) {
    text += fmt::format("- `{}`: {}\n", finding->code.name, escape_markdown(finding->message));
  }
  return text + markdown_pairs("Errors", errors_of_suspect(part)) + "\n" +
         escape_markdown(criteria_phrase(part)) + "\n" +
         markdown_pairs("Still to get", requests_of_suspect(part));
}

}  // namespace

std::string rma_text(const Diagnosis& diagnosis, const std::vector<SuspectPart>& parts, TerminalStyle style) {
  Terminal out(style);
  if (parts.empty()) {
    out.wrap(no_part_phrase(diagnosis));
  }
  for (const SuspectPart& part : parts) {
    if (&part != parts.data()) {
      out.end_line();
    }
    write_suspect(part, out);
  }
  return out.text();
}

std::string rma_markdown(const Diagnosis& diagnosis, const std::vector<SuspectPart>& parts) {
  if (parts.empty()) {
    return no_part_phrase(diagnosis) + "\n";
  }
  std::string text = fmt::format("# {} to inspect or replace\n", count_of(parts.size(), "part"));
  for (const SuspectPart& part : parts) {
    text += "\n" + suspect_markdown(part);
  }
  return text;
}

}  // namespace topotriage
