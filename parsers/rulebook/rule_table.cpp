#include "parsers/rulebook/rule_table.h"

#include <algorithm>

#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/rulebook/spelling.h"

namespace topotriage {

const RuleValue* RuleValue::find(std::string_view wanted) const {
  const auto found = std::ranges::find(items, wanted, &RuleValue::key);
  return found == items.end() ? nullptr : &*found;
}

const RuleValue& RuleValue::required(std::string_view wanted, std::string_view why) const {
  const RuleValue* value = find(wanted);
  if (value == nullptr || (value->type == Type::list && value->items.empty())) {
    throw mistake(fmt::format("'{}' is missing: {}", wanted, why));
  }
  return *value;
}

void RuleValue::allow_only(Words keys) const {
  if (type != Type::table) {
    throw mistake(fmt::format("'{}' takes a table with keys", key));
  }
  for (const RuleValue& item : items) {
    if (std::ranges::find(keys, item.key) == keys.end()) {
      throw item.mistake(fmt::format("unknown key '{}'{}", item.key, suggest_spelling(item.key, keys)));
    }
  }
}

std::string_view RuleValue::as_text() const {
  if (type != Type::text || text.empty()) {
    throw mistake(fmt::format("'{}' takes a text in quotes", key));
  }
  return text;
}

int64_t RuleValue::as_count() const {
  constexpr int64_t largest = 1'000'000;
  if (type != Type::number || number < 1 || number > largest) {
    throw mistake(fmt::format("'{}' takes a whole number from 1 to {}", key, largest));
  }
  return number;
}

bool RuleValue::as_flag() const {
  if (type != Type::flag) {
    throw mistake(fmt::format("'{}' takes true or false, with no quotes", key));
  }
  return number != 0;
}

double RuleValue::as_seconds() const {
  static constexpr std::pair<std::string_view, double> units[] = {
      {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  std::string_view rest = text;
  const auto amount = parse_integer(consume_while(rest, is_digit));
  for (const auto& [unit, seconds] : units) {
    if (amount && rest == unit) {
      return *amount * seconds;
    }
  }
  if (text != "any") {
    throw mistake(fmt::format(R"('{}' takes a time such as "30s", "10m", "1h" or "2d", or "any")", key));
  }
  return any_time;
}

std::span<const RuleValue> RuleValue::as_list() const {
  return type == Type::list ? std::span(items) : std::span(this, 1);
}

Words RuleValue::as_words(RuleStore& store) const {
  std::vector<std::string_view> words;
  for (const RuleValue& item : as_list()) {
    words.push_back(item.as_text());
  }
  return store.keep(std::move(words));
}

Failure RuleValue::mistake(std::string_view message) const {
  return {ErrorType::usage, fmt::format("{}:{}: {}", file, line, message)};
}

Failure RuleValue::unknown(std::string_view what, Words known) const {
  return mistake(fmt::format("unknown {} '{}'{}", what, text, suggest_spelling(text, known)));
}

}  // namespace topotriage
