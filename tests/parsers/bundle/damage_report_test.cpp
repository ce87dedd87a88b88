#include "analyzer/compare/record.h"
#include "analyzer/compare/saved_report.h"
#include "parsers/facts/text.h"
#include "tests/fuzz/targets.h"
#include "tests/support/damage.h"

namespace topotriage {
namespace {

TEST_CASE("a saved report or a record that is cut anywhere is refused") {
  const std::string report = fuzz::report_of_small_machine();
  const std::string record = record_of_report(report);
  REQUIRE(snapshots_of_report(report).at(0).verdict == Verdict::clean);
  REQUIRE(compare_records(record, record).empty());
  for (const size_t size : places_to_damage(trim_right(report).size(), 4)) {
    CHECK_THROWS_AS(snapshots_of_report(report.substr(0, size)), Failure);
    CHECK_THROWS_AS(record_of_report(report.substr(0, size)), Failure);
  }
  for (const size_t size : places_to_damage(trim_right(record).size())) {
    CHECK_THROWS_AS(compare_records(record.substr(0, size), record), Failure);
  }
}

TEST_CASE("a saved report with a count that fits no integer is refused") {
  std::string report = fuzz::report_of_small_machine();
  constexpr std::string_view key = "\"passed\": ";
  REQUIRE(contains(report, key));
  report.insert(report.rfind(key) + key.size(), std::string(30, '9'));
  CHECK_THROWS_AS(snapshots_of_report(report), Failure);
}

TEST_CASE("a record with a flipped bit never matches") {
  const std::string record = record_of_report(fuzz::report_of_small_machine());
  for (const size_t position : places_to_damage(record.size(), 30)) {
    CAPTURE(position);
    const bool is_layout = is_space(record[position]);
    try {
      CHECK((!compare_records(with_flipped_bit(record, position), record).empty() || is_layout));
    } catch (const Failure& failure) {
      CHECK(failure.type == ErrorType::dump_malformed);
    }
  }
}

TEST_CASE("each input that the fuzz targets keep runs through its target") {
  size_t inputs = 0;
  for (const fuzz::Target& target : fuzz::targets()) {
    for (const auto& input : fuzz::kept_inputs(target)) {
      CAPTURE(input.first);
      CHECK_NOTHROW(target.run(input.second));
      ++inputs;
    }
  }
  CHECK(inputs > 0);
}

}  // namespace
}  // namespace topotriage
