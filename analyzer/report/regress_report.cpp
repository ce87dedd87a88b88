#include "analyzer/report/regress_report.h"

#include <algorithm>

#include "analyzer/compare/json_value.h"
#include "analyzer/report/junit.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string_view outcome_name(RegressCase::Outcome outcome) {
  switch (outcome) {
    case RegressCase::Outcome::same:
      return "same";
    case RegressCase::Outcome::changed:
      return "changed";
    case RegressCase::Outcome::unrecorded:
      return "unrecorded";
    case RegressCase::Outcome::updated:
      return "updated";
    case RegressCase::Outcome::error:
      break;
  }
  return "error";
}

}  // namespace

std::string regress_text(const std::vector<RegressCase>& cases, TerminalStyle style) {
  constexpr size_t outcome_width = 12;
  Terminal out(style);
  for (const RegressCase& test : cases) {
    out.put(outcome_name(test.outcome), test.has_failed() ? Tone::bad : Tone::good, outcome_width)
        .put(test.name)
        .end_line();
    for (const std::string& line : test.details) {
      out.put("", Tone::plain, outcome_width).put(line).end_line();
    }
  }
  const auto failed = std::ranges::count_if(cases, &RegressCase::has_failed);
  out.put(fmt::format("{}, {} failed", count_of(cases.size(), "case"), failed), Tone::strong);
  if (failed > 0) {
    out.put("; if the new results are right, record them with --update");
  }
  return out.end_line().text();
}

std::string regress_json(const std::vector<RegressCase>& cases) {
  const auto case_json = [](const RegressCase& test) {
    return Json{{"name", test.name}, {"outcome", outcome_name(test.outcome)}, {"details", test.details}};
  };
  return json_text({{"schema", report_schema}, {"cases", json_list(cases, case_json)}});
}

std::string regress_junit(const std::vector<RegressCase>& cases) {
  std::vector<JunitCase> tests;
  for (const RegressCase& test : cases) {
    const auto failure =
        test.outcome == RegressCase::Outcome::error ? JunitCase::Outcome::error : JunitCase::Outcome::failure;
    tests.push_back({test.name, test.has_failed() ? failure : JunitCase::Outcome::passed,
                     std::string(outcome_name(test.outcome)), test.details});
  }
  return junit_xml("topotriage.regress", tests);
}

}  // namespace topotriage
