// The rulebook as constant tables.
#include <type_traits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/rulegen/sources.h"

namespace topotriage {
namespace {

// Writes values as C++ expressions. Each list becomes an array that stands before its use.
class TableWriter {
 public:
  const std::string& arrays() const { return arrays_; }

  template <typename Item>
  std::string array(std::string_view type, std::span<const Item> items) {
    if (items.empty()) {
      return "{}";
    }
    std::string body;
    for (const Item& item : items) {
      body += fmt::format("  {},\n", expression(item));
    }
    const std::string name = fmt::format("list_{}", ++array_count_);
    arrays_ += fmt::format("constexpr {} {}[] = {{\n{}}};\n", type, name, body);
    return name;
  }

 private:
  // Members in the order of their declaration.
  template <typename... Members>
  std::string braces(const Members&... members) {
    const std::vector<std::string> parts{expression(members)...};
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }

  static std::string expression(std::string_view text) {
    std::string literal;
    for (const char c : text) {
      const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
      literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
    return text.empty() ? "{}" : fmt::format("{{\"{}\", {}}}", literal, text.size());
  }

  template <typename Number>
    requires std::is_arithmetic_v<Number>
  static std::string expression(Number number) {
    return std::is_floating_point_v<Number> ? fmt::format("{:e}", static_cast<double>(number))
                                            : fmt::format("{}", number);
  }

  template <NamedTerm Term>
  static std::string expression(Term term) {
    return fmt::format("Term{{{}}}", static_cast<int>(term));
  }

  static std::string expression(Code code) { return fmt::format("Code(\"{}\")", code.name); }
  static std::string expression(Event event) { return fmt::format("Event(\"{}\")", event.name); }
  std::string expression(Words words) { return array("std::string_view", words); }
  std::string expression(std::span<const Capture> captures) { return array("Capture", captures); }
  std::string expression(std::span<const Example> examples) { return array("Example", examples); }
  std::string expression(const Capture& capture) { return braces(capture.name, capture.value); }
  std::string expression(const Example& one) { return braces(one.text, one.captures, one.line); }

  std::string expression(const CauseRule& row) {
    return braces(row.causes, row.effects, row.reach, row.before, row.within, row.least_severity);
  }

  std::string expression(const Rule& rule) {
    return braces(rule.position, rule.wording, rule.file, rule.line, rule.code, rule.event, rule.groups,
                  rule.area, rule.meaning, rule.gravity, rule.watches, rule.checks, rule.severity,
                  rule.blames, rule.action, rule.reason, rule.message, rule.brief, rule.fix, rule.commands,
                  rule.at_least, rule.together, rule.cleared_by, rule.harmless, rule.log, rule.cues,
                  rule.pattern, rule.reader, rule.distinct, rule.anywhere, rule.fallback, rule.overrides,
                  rule.matches, rule.near_misses);
  }

  std::string arrays_;
  size_t array_count_ = 0;
};

}  // namespace

std::string tables_source(const Rulebook& rulebook) {
  TableWriter writer;
  const std::string entries = writer.array("Rule", rulebook.entries());
  const std::string causes = writer.array("CauseRule", rulebook.causes());
  return fmt::format(R"(#include "parsers/rulebook/rulebook.h"
namespace topotriage {{
namespace {{
// An enumerator of whichever type its member has.
struct Term {{
  int value;
  template <NamedTerm Type>
  constexpr operator Type() const {{ return static_cast<Type>(value); }}
}};
{}}}
const Rulebook& builtin_rulebook() {{
  static const Rulebook rulebook({}, {});
  return rulebook;
}}
}}
)",
                     writer.arrays(), entries, causes);
}

}  // namespace topotriage
