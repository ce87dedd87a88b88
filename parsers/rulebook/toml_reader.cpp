// The only file that includes toml++, which is slow to compile.
#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/rulebook/rule_table.h"
#include "parsers/rulebook/toml_library.h"

namespace topotriage {
namespace {

RuleValue value_of_node(const toml::node& node, std::string_view file, std::string_view key,
                        RuleStore& store) {
  using enum RuleValue::Type;
  RuleValue value{
      .type = other, .file = file, .line = static_cast<int>(node.source().begin.line), .key = key};
  if (const auto* string = node.as_string()) {
    value.type = text;
    value.text = store.keep(string->get());
  } else if (const auto* integer = node.as_integer()) {
    value.type = number;
    value.number = integer->get();
  } else if (const auto* boolean = node.as_boolean()) {
    value.type = flag;
    value.number = boolean->get() ? 1 : 0;
  } else if (const auto* array = node.as_array()) {
    value.type = list;
    for (const toml::node& item : *array) {
      value.items.push_back(value_of_node(item, file, key, store));
    }
  } else if (const auto* keys = node.as_table()) {
    value.type = table;
    for (const auto& [name, item] : *keys) {
      value.items.push_back(value_of_node(item, file, store.keep(std::string(name.str())), store));
    }
  }
  return value;
}

std::string_view hint_for_syntax_error(std::string_view description) {
  if (contains(description, "escape")) {
    return "; put a pattern or a log line in 'single quotes', where a backslash is plain text";
  }
  if (contains(description, "expected a comment or whitespace") || contains(description, "expected comma")) {
    return "; put a text that holds a ' in '''three single quotes'''";
  }
  return contains(description, "redefine") ? "; start each entry with [[rule]]" : "";
}

}  // namespace

RuleValue parse_rule_file(const RuleFile& file, RuleStore& store) {
  if (file.text.starts_with("\xff\xfe") || file.text.starts_with("\xfe\xff")) {
    throw Failure(ErrorType::usage, file.name + ":1: it is UTF-16 text; save it as UTF-8");
  }
  try {
    return value_of_node(toml::parse(file.text), store.keep(file.name), "", store);
  } catch (const toml::parse_error& error) {
    throw Failure(ErrorType::usage,
                  fmt::format("{}:{}: {}{}", file.name, error.source().begin.line, error.description(),
                              hint_for_syntax_error(error.description())));
  }
}

}  // namespace topotriage
