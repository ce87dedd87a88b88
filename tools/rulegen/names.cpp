// The sources that tie names in rule files to names in C++.
#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/rulegen/sources.h"

namespace topotriage {
namespace {

std::string constants(std::string_view scope, std::string_view type, std::set<std::string_view> names) {
  names.erase("");
  std::string text = fmt::format("\nnamespace topotriage::{} {{\n", scope);
  for (const std::string_view name : names) {
    std::string identifier(name);
    std::ranges::replace(identifier, '-', '_');
    text += fmt::format("inline constexpr {} {}{{\"{}\"}};\n", type, identifier, name);
  }
  return text + "}\n";
}

using CasesByResult = std::map<std::string, std::vector<size_t>>;

std::string switch_body(const CasesByResult& cases) {
  std::string body;
  for (const auto& [result, positions] : cases) {
    body += fmt::format("    case {}: return {};\n", fmt::join(positions, ": case "), result);
  }
  return body;
}

}  // namespace

std::string ids_header(const Rulebook& rulebook) {
  std::set<std::string_view> codes;
  std::set<std::string_view> events;
  std::set<std::string_view> groups;
  for (const Rule& rule : rulebook.entries()) {
    codes.insert(rule.code);
    events.insert({rule.event, rule.code});  // a code is also the event of its own lines
    groups.insert(rule.groups.begin(), rule.groups.end());
  }
  return "#pragma once\n#include \"parsers/facts/terms.h\"\n" + constants("code", "Code", codes) +
         constants("event", "Event", events) + constants("group", "Group", groups);
}

std::string checks_source(const Rulebook& rulebook) {
  std::set<std::string> declarations;
  CasesByResult cases;
  for (const Rule& rule : rulebook.entries()) {
    for (const std::string_view check : rule.checks) {
      declarations.insert(fmt::format("void {}(const Machine&, Verdicts&);\n", check));
    }
    if (!rule.checks.empty()) {
      cases[fmt::format("{{{}}}", fmt::join(rule.checks, ", "))].push_back(rule.position);
    }
  }
  return fmt::format(R"(#include "analyzer/rules/core/checks.h"
#include "parsers/rulebook/rule.h"
namespace topotriage {{
{}
std::vector<Check> checks_of(const Rule& rule) {{
  switch (rule.position) {{
{}    default: return {{}};
  }}
}}
}}
)",
                     fmt::join(declarations, ""), switch_body(cases));
}

std::string readers_source(const Rulebook& rulebook) {
  std::set<std::string> declarations;
  CasesByResult cases;
  for (const Rule& rule : rulebook.entries()) {
    if (!rule.reader.empty()) {
      declarations.insert(fmt::format("bool {}(const RuleMatch&, LogState&);\n", rule.reader));
      cases[std::string(rule.reader)].push_back(rule.position);
    }
  }
  return fmt::format(R"(#include "parsers/formats/log/readers.h"
namespace topotriage {{
{}
Reader reader_of(const Rule& rule) {{
  switch (rule.position) {{
{}    default: return read_event;
  }}
}}
}}
)",
                     fmt::join(declarations, ""), switch_body(cases));
}

}  // namespace topotriage
