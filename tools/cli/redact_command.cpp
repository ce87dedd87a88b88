#include <algorithm>
#include <set>
#include <utility>

#include "analyzer/compare/record.h"
#include "analyzer/pipeline/analyze.h"
#include "analyzer/report/escape.h"
#include "analyzer/report/json_report.h"
#include "parsers/facts/text.h"
#include "parsers/redact/redactor.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/output.h"
#include "tools/cli/progress.h"

namespace topotriage {
namespace {

constexpr std::string_view redaction_caveat =
    "Not promised: an identifier with no known shape or label, inside a line that is kept, is still there.\n"
    "Times, versions, models, slots, kernel options and the names of faulting programs stay.\n";

// What `regress` would record, but for the serials, which are meant to differ and must not be printed.
std::string record_without_serials(Diagnosis& diagnosis) {
  for (NicBoard& board : diagnosis.machine.nic_boards) {
    board.serial.reset();
  }
  return record_of_report(json_report(diagnosis));
}

// The codes of each host's findings, without the names, which differ.
std::multiset<std::multiset<Code>> codes_by_host(const Diagnosis& diagnosis) {
  std::multiset<std::multiset<Code>> hosts;
  for (const Diagnosis& host : diagnosis.hosts) {
    std::multiset<Code> codes;
    for (const Finding& finding : host.findings) {
      codes.insert(finding.code);
    }
    hosts.insert(std::move(codes));
  }
  return hosts;
}

std::vector<std::string> differences_between(Diagnosis original, Diagnosis copy) {
  std::vector<std::string> lines =
      compare_records(record_without_serials(original), record_without_serials(copy));
  if (codes_by_host(original) != codes_by_host(copy)) {
    lines.emplace_back("there are other hosts, or the findings lie otherwise among them");
  }
  const auto outcome = [](const CheckTally& check) {
    return std::tie(check.code, check.passed, check.failed);
  };
  if (!std::ranges::equal(original.checks, copy.checks, {}, outcome, outcome)) {
    lines.emplace_back("other numbers of checks pass or fail");
  }
  const auto tally = [](const LogEvent& event) {
    return std::tie(event.kind, event.device, event.code, event.count);
  };
  if (!std::ranges::is_permutation(original.machine.timeline.events, copy.machine.timeline.events, {}, tally,
                                   tally)) {
    lines.emplace_back("the logs give other events or counts");
  }
  return lines;
}

std::string describe_search(const RedactionSummary& summary) {
  if (summary.values_not_searched > 0) {
    return fmt::format(
        "Searched the copy for them and found none, but could not search for {}: too short, or a common "
        "word.\n",
        summary.values_not_searched);
  }
  return summary.replaced.empty() ? "" : "Searched the copy for each of them, and found none.\n";
}

std::string describe_redaction(const RedactionSummary& summary, const std::string& path) {
  std::vector<std::string> replaced;
  replaced.reserve(summary.replaced.size());
  for (const auto& [kind, count] : summary.replaced) {
    replaced.push_back(count_in_words(kind, count));
  }
  const std::string lines =
      fmt::format("; {} of {} of text are used", summary.lines_used, count_of(summary.lines_read, "line"));
  return fmt::format(
      "Wrote {}: {}{}.\nReplaced {}.\n{}{}Read it before you publish it: tar -xzOf {} | less\n",
      path == "-" ? "standard output" : printable(path), count_of(summary.files_kept, "file"),
      summary.lines_read == 0 ? "" : lines,
      replaced.empty() ? "nothing: no identifier was found" : list_in_words(replaced, replaced.size()),
      describe_search(summary), redaction_caveat, path == "-" ? "FILE" : printable(shell_word(path)));
}

int run_redact(const Arguments& arguments) {
  if (arguments.operands.size() != 1 || !arguments.has("output")) {
    throw Failure(ErrorType::usage, "redact takes one input and -o FILE; put several inputs into one folder");
  }
  std::optional<Progress> progress(std::in_place);
  const auto show_progress = [&](uint64_t bytes) {
    progress->show(fmt::format("read {} MB", bytes / 1'000'000));
  };
  Redactor redactor({.limits = limits_given(arguments), .on_progress = show_progress});
  const Facts& original = redactor.read_path(arguments.operands.front());
  progress.reset();
  complain_about(original.errors);
  if (!original.anything_recognized()) {
    return exit_cannot_run;
  }

  Diagnosis diagnosis = analyze(original);
  Facts copy;
  write_output(arguments,
               [&](const ByteSink& sink) { copy = redactor.write(names_of_hosts(diagnosis), sink); });
  const std::vector<std::string> differences = differences_between(std::move(diagnosis), analyze(copy));

  std::string text = describe_redaction(redactor.summary(), arguments.value("output"));
  text += differences.empty() ? "The copy has the same diagnosis as the input.\n"
                              : "The copy's diagnosis DIFFERS from the input's (- input, + copy):\n";
  for (const std::string& line : differences) {
    text += fmt::format("  {}\n", printable(line));
  }
  return finish_with({.err = text, .exit_code = differences.empty() ? exit_ok : exit_finding});
}

}  // namespace

Command redact_command() {
  const Options own = {{"output,o", "FILE", "the .tar.gz to write, or - for standard output"}};
  return {"redact", "INPUT", "Write a copy without names, addresses and serials, for a public report",
          own + limit_options(), run_redact};
}

}  // namespace topotriage
