#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/input_error.h"
#include "parsers/rulebook/rule.h"
#include "parsers/rulebook/rule_store.h"

namespace topotriage {

struct RuleFile {
  std::string name;
  std::string text;
};

// A value in a rule file that knows its place, so that each complaint has a file and a line. Its texts lie in
// a RuleStore. Asking for the wrong type throws Failure.
struct RuleValue {
  enum class Type { text, number, flag, list, table, other };

  Type type = Type::table;
  std::string_view file;
  int line = 0;
  std::string_view key;  // of this value, or of the list that it is in
  std::string_view text;
  int64_t number = 0;  // 0 or 1 for a flag
  std::vector<RuleValue> items;

  // Null if the table lacks the key.
  const RuleValue* find(std::string_view wanted) const;
  const RuleValue& required(std::string_view wanted, std::string_view why) const;
  void allow_only(Words keys) const;

  std::string_view as_text() const;
  int64_t as_count() const;
  bool as_flag() const;
  double as_seconds() const;

  // One value stands for a list of one.
  std::span<const RuleValue> as_list() const;
  Words as_words(RuleStore& store) const;

  template <typename Term>
  Term as_term() const {
    if (const auto term = parse_term<Term>(as_text())) {
      return *term;
    }
    throw unknown(key, names_of(Term{}));
  }

  Failure mistake(std::string_view message) const;

  // "unknown code 'gpu-of-bus'; did you mean ...", for this value's text.
  Failure unknown(std::string_view what, Words known) const;
};

// The file's top table. Throws Failure if it is not TOML.
RuleValue parse_rule_file(const RuleFile& file, RuleStore& store);

}  // namespace topotriage
