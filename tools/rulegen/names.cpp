// The sources that tie names in rule files to names in C++.
#include <algorithm>
#include <set>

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
  std::string cases;
  for (const Rule& rule : rulebook.entries()) {
    for (const std::string_view check : rule.checks) {
      declarations.insert(fmt::format("void {}(const Machine&, Verdicts&);\n", check));
    }
    if (!rule.checks.empty()) {
      cases += fmt::format("    case {}: return {{{}}};\n", rule.position, fmt::join(rule.checks, ", "));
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
                     fmt::join(declarations, ""), cases);
}

std::string readers_source(const Rulebook& rulebook) {
  std::set<std::string> declarations;
  std::string cases;
  for (const Rule& rule : rulebook.entries()) {
    if (!rule.reader.empty()) {
      declarations.insert(fmt::format("bool {}(const RuleMatch&, LogState&);\n", rule.reader));
      cases += fmt::format("    case {}: return {};\n", rule.position, rule.reader);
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
                     fmt::join(declarations, ""), cases);
}

}  // namespace topotriage
