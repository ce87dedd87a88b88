#include "analyzer/report/junit.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "analyzer/report/escape.h"
#include "analyzer/report/file_names.h"
#include "analyzer/report/host_table.h"
#include "analyzer/report/phrases.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

using Outcome = JunitCase::Outcome;

std::string case_xml(const std::string& suite, const JunitCase& test) {
  std::string details;
  for (const std::string& line : test.details) {
    details += escape_markup(line) + "\n";
  }
  std::string body;
  if (test.outcome != Outcome::passed) {
    const std::string_view element = test.outcome == Outcome::failure ? "failure"
                                     : test.outcome == Outcome::error ? "error"
                                                                      : "skipped";
    body = fmt::format("<{0} message=\"{1}\">{2}</{0}>", element, escape_markup(test.message), details);
  } else if (!details.empty()) {
    body = fmt::format("<system-out>{}</system-out>", details);
  }
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", escape_markup(suite),
                     escape_markup(test.name), body);
}

void add_finding_lines(const Finding& finding, const Machine& machine, std::vector<std::string>& lines) {
  lines.push_back(fmt::format("{} {}: {}", to_string(finding.severity),
                              fmt::join(blamed_part_phrases(machine, finding), " "), finding.message));
  for (const Evidence& evidence : finding.evidence) {
    lines.push_back(fmt::format("  {}: {}", place_phrase(machine, evidence), evidence.text));
  }
  if (const std::string when = when_phrase(finding); !when.empty()) {
    lines.push_back("  when: " + when);
  }
  lines.push_back("  fix: " + finding.fix);
  lines.insert(lines.end(), finding.commands.begin(), finding.commands.end());
}

JunitCase check_case(const CheckTally& tally, const Diagnosis& diagnosis, std::optional<Severity> failing) {
  JunitCase test{.name = std::string(tally.code)};
  for (const Finding& finding : diagnosis.findings) {
    if (finding.code != tally.code) {
      continue;
    }
    add_finding_lines(finding, diagnosis.machine, test.details);
    if (failing && finding.severity >= *failing && test.outcome == Outcome::passed) {
      test.outcome = Outcome::failure;
      test.message = finding.message;
    }
  }
  // A check that could not see every subject, or whose finding was waved through, has not passed.
  if (test.outcome == Outcome::passed && tally.skipped + tally.ignored + tally.failed > 0) {
    test.outcome = Outcome::skipped;
    test.message = tally.ignored > 0  ? count_of(tally.ignored, "finding") + " ignored"
                   : tally.failed > 0 ? "has a finding below --fail-on"
                                      : "not checked; the input lacks " + tally.lacking();
  }
  return test;
}

}  // namespace

std::string junit_xml(const std::string& suite, const std::vector<JunitCase>& cases) {
  const auto count = [&](Outcome outcome) { return std::ranges::count(cases, outcome, &JunitCase::outcome); };
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
      escape_markup(suite), cases.size(), count(Outcome::failure), count(Outcome::error),
      count(Outcome::skipped));
  for (const JunitCase& test : cases) {
    xml += case_xml(suite, test);
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

std::string junit_report(const Diagnosis& diagnosis, std::optional<Severity> failing) {
  std::vector<JunitCase> cases;
  for (const Diagnosis& host : diagnosis.each_host()) {
    for (const CheckTally& tally : host.checks) {
      JunitCase& test = cases.emplace_back(check_case(tally, host, failing));
      if (!diagnosis.hosts.empty()) {
        test.name = fmt::format("{}: {}", host_phrase(host.machine.host.name.value_or("")), test.name);
      }
    }
  }
  for (const InputError& error : diagnosis.machine.errors) {
    cases.push_back(
        {fmt::format("{}: {}", to_string(error.type), error.source), Outcome::error, error.message});
  }
  if (const std::vector<std::string> unread = unread_phrases(diagnosis.machine, FileNames::whole_paths);
      !unread.empty()) {
    cases.push_back({"unread", Outcome::skipped, "nothing was recognized in " + list_in_words(unread)});
  }
  if (diagnosis.verdict == Verdict::inconclusive && diagnosis.machine.errors.empty()) {
    cases.push_back({"verdict", Outcome::error, "inconclusive: the input allows no check"});
  }
  return junit_xml("topotriage." + (diagnosis.hosts.empty() ? title_phrase(diagnosis, "machine") : "hosts"),
                   cases);
}

}  // namespace topotriage
