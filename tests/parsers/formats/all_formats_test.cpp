#include <algorithm>
#include <set>
#include <string>

#include "parsers/formats/format.h"
#include "tests/support/diagnose.h"

namespace topotriage {
namespace {

bool is_claimed_by(const Format& format, const std::string& content) {
  const Facts facts = facts_of_files({{std::string(format.sample_path), content}});
  return std::ranges::any_of(
      facts.sources, [&](const Source& source) { return source.formats.contains(std::string(format.name)); });
}

TEST_CASE("each format has a name of its own, one parser, and claims its sample") {
  std::set<std::string_view> names;
  for (const Format& format : all_formats()) {
    INFO(std::string(format.name));
    CHECK(names.insert(format.name).second);
    CHECK((format.by_path == nullptr) != (format.by_text == nullptr));
    CHECK(is_claimed_by(format, std::string(format.sample)));
  }
}

TEST_CASE("a format is found far down a file, after lines that woke no parser") {
  std::string output;
  for (int step = 0; step < 300; ++step) {
    output += fmt::format("step {} took 0.4 s\n", step);
  }
  for (const Format& format : all_formats()) {
    INFO(std::string(format.name));
    CHECK(is_claimed_by(format, output + std::string(format.sample)));
    CHECK((format.sample_path != "input.txt" || !is_claimed_by(format, output)));
  }
}

TEST_CASE("opening cues are long enough for the quick search, and redact can look as far as a format asks") {
  for (const Format& format : all_formats()) {
    INFO(std::string(format.name));
    for (const std::string_view cue : format.opening.cues) {
      CHECK((cue.size() >= 7 || format.opening.is_in_logs));
    }
    for (const ContextLines& lines : format.for_redact.context) {
      CHECK(lines.reach <= listing_reach);
    }
  }
}

}  // namespace
}  // namespace topotriage
