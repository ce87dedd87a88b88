#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include "analyzer/rules/core/diagnosis.h"
#include "parsers/facts/facts.h"
#include "tests/fuzz/machine.h"

// The whole pipeline over inputs held in memory.
namespace topotriage {

// Path to content, as read_files() takes it.
using Files = std::map<std::string, std::string>;

using fuzz::read_files;

// The text is read as a file named "input.txt".
Facts facts_of(std::string_view text);
Facts facts_of_files(const Files& files);

Diagnosis diagnose_text(std::string_view text);
Diagnosis diagnose_files(const Files& files);

// A folder of fixtures/.
std::string fixture_path(std::string_view name);
Diagnosis diagnose_fixture(std::string_view name);

using Codes = std::vector<std::string>;

// The codes of the warnings and errors, in the report's order.
Codes alarms(const Diagnosis& diagnosis);

// The first finding with this code; the test stops if there is none.
const Finding& finding_of(const Diagnosis& diagnosis, std::string_view code);
bool has_finding(const Diagnosis& diagnosis, std::string_view code);

CheckTally tally_of(const Diagnosis& diagnosis, std::string_view code);
bool has_error(const std::vector<InputError>& errors, ErrorType type);

// The test stops if `text` is not an address.
Address pci_address(std::string_view text);

}  // namespace topotriage

template <>
struct doctest::StringMaker<topotriage::Codes> {
  static doctest::String convert(const topotriage::Codes& codes) {
    return fmt::format("[{}]", fmt::join(codes, ", ")).c_str();
  }
};
