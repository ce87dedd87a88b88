#include "tests/support/diagnose.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "analyzer/pipeline/analyze.h"
#include "parsers/bundle/input_reader.h"
#include "parsers/facts/text.h"

namespace topotriage {

Facts facts_of(std::string_view text) {
  return facts_of_files({{"input.txt", std::string(text)}});
}

Facts facts_of_files(const Files& files) {
  InputReader reader;
  read_files(files, reader);
  return reader.finish();
}

Diagnosis diagnose_text(std::string_view text) {
  return analyze(facts_of(text));
}

Diagnosis diagnose_files(const Files& files) {
  return analyze(facts_of_files(files));
}

std::string fixture_path(std::string_view name) {
  return fmt::format("{}/{}", TOPOTRIAGE_FIXTURES, name);
}

Diagnosis diagnose_fixture(std::string_view name) {
  return analyze(std::vector{fixture_path(name)});
}

Codes alarms(const Diagnosis& diagnosis) {
  Codes codes;
  for (const Finding& finding : diagnosis.findings) {
    if (finding.severity != Severity::info) {
      codes.emplace_back(finding.code.name);
    }
  }
  return codes;
}

const Finding& finding_of(const Diagnosis& diagnosis, std::string_view code) {
  const auto found = std::ranges::find(diagnosis.findings, Code(code), &Finding::code);
  const bool is_found = found != diagnosis.findings.end();
  REQUIRE_MESSAGE(is_found,
                  fmt::format("no finding {} among [{}]", code, fmt::join(alarms(diagnosis), ", ")));
  return *found;
}

bool has_finding(const Diagnosis& diagnosis, std::string_view code) {
  return std::ranges::count(diagnosis.findings, Code(code), &Finding::code) > 0;
}

CheckTally tally_of(const Diagnosis& diagnosis, std::string_view code) {
  const auto found = std::ranges::find(diagnosis.checks, Code(code), &CheckTally::code);
  return found == diagnosis.checks.end() ? CheckTally{.code = Code(code)} : *found;
}

bool has_error(const std::vector<InputError>& errors, ErrorType type) {
  return std::ranges::count(errors, type, &InputError::type) > 0;
}

Address pci_address(std::string_view text) {
  const std::optional<Address> address = parse_address(text);
  REQUIRE(address.has_value());
  return *address;
}

}  // namespace topotriage
