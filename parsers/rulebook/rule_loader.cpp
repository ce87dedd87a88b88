#include "parsers/rulebook/rule_loader.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/rulebook/entry_check.h"
#include "parsers/rulebook/entry_reader.h"
#include "parsers/rulebook/prose_guard.h"

namespace topotriage {
namespace {

// A site's own example shows whether its message stands in the middle of a line.
bool has_example_in_mid_sentence(const Rule& rule) {
  if (rule.pattern.empty() || !Pattern::error_in(rule.pattern).empty()) {
    return false;
  }
  const Pattern pattern(rule.pattern);
  std::vector<Capture> captures;
  return std::ranges::any_of(rule.matches, [&](const Example& example) {
    const std::optional<std::string_view> whole = pattern.find_named(example.text, captures);
    return whole && !is_message_start({example.text.data(), whole->data()});
  });
}

void settle_site_defaults(Rule& rule) {
  rule.is_site = true;
  rule.anywhere = rule.anywhere || has_example_in_mid_sentence(rule);
  if (!rule.meaning.empty() && rule.log == LogKind::kernel && rule.watches == Watched::nothing) {
    rule.watches = Watched::host;
  }
}

class RuleLoader {
 public:
  // With no `builtin`, the files are the built-in ones.
  explicit RuleLoader(const Rulebook* builtin) : builtin_(builtin) {
    if (builtin != nullptr) {
      rules_.assign(builtin->entries().begin(), builtin->entries().end());
    }
  }

  std::shared_ptr<const Rulebook> load(const std::vector<RuleFile>& files) {
    for (const RuleFile& file : files) {
      add_tables(parse_rule_file(file, *store_));
    }
    // Definitions come first, so that the order of files and entries means nothing.
    std::ranges::stable_partition(entries_, [](const RuleValue& entry) { return entry.find("meaning"); });
    const size_t first_new = rules_.size();
    for (const RuleValue& entry : entries_) {
      add_rule(entry);
    }
    const KnownNames known(rules_);
    for (size_t i = 0; i < entries_.size(); ++i) {
      check_entry(entries_[i], rules_[first_new + i], known);
      if (builtin_ != nullptr) {
        check_site_entry(entries_[i], rules_[first_new + i]);
      }
      add_explained(entries_[i], rules_[first_new + i], known);
    }
    add_cause_rows(known);
    return std::make_shared<const Rulebook>(store_->keep(std::move(rules_)), store_->keep(std::move(causes_)),
                                            store_);
  }

 private:
  void add_tables(const RuleValue& file) {
    file.allow_only(std::to_array<std::string_view>({"rule", "cause"}));
    if (file.items.empty()) {
      throw file.mistake("the file has no entry; each starts with a line [[rule]]");
    }
    for (const RuleValue& tables : file.items) {
      std::ranges::copy(tables.as_list(), std::back_inserter(tables.key == "rule" ? entries_ : cause_rows_));
    }
  }

  const Rule* definition_of(Code code) const {
    const auto found = std::ranges::find_if(
        rules_, [&](const Rule& rule) { return rule.code == code && !rule.meaning.empty(); });
    return found == rules_.end() ? nullptr : &*found;
  }

  Failure unknown_code(const RuleValue& entry) const {
    const RuleValue& code = *entry.find("code");
    std::vector<std::string_view> codes;
    for (const Rule& rule : rules_) {
      if (!rule.meaning.empty()) {
        codes.push_back(rule.code);
      }
    }
    const Failure unknown = code.unknown("code", codes);
    const bool has_suggestion = std::string_view(unknown.what()).ends_with('?');
    return {unknown.type, fmt::format("{}{}", unknown.what(),
                                      has_suggestion ? "" : "; to define it, give the entry a 'meaning'")};
  }

  const Rule* entry_above(const RuleValue& event, Code code) const {
    std::vector<std::string_view> events;
    for (const Rule& rule : rules_) {
      if (rule.code != code || rule.event.empty()) {
        continue;
      }
      if (rule.event.name == event.as_text()) {
        return &rule;
      }
      events.push_back(rule.event);
    }
    throw event.unknown("earlier event of this code", events);
  }

  // The entry that it is `like`, else the first of its named event, else the definition of its code.
  const Rule* parent_of(const RuleValue& entry) const {
    const Rule named = name_entry(entry);
    const Rule* definition = definition_of(named.code);
    if (entry.find("meaning") != nullptr) {
      if (definition != nullptr) {
        throw entry.find("meaning")->mistake(
            fmt::format("'{}' is already defined at {}:{}; remove 'meaning' to add a wording to it",
                        named.code.name, definition->file, definition->line));
      }
      return nullptr;
    }
    if (!named.code.empty() && definition == nullptr) {
      throw unknown_code(entry);
    }
    if (const RuleValue* like = entry.find("like")) {
      return entry_above(*like, named.code);
    }
    const auto sibling = std::ranges::find_if(rules_, [&](const Rule& rule) {
      return entry.find("event") != nullptr && rule.event == named.event && rule.code == named.code;
    });
    return sibling == rules_.end() ? definition : &*sibling;
  }

  void add_rule(const RuleValue& entry) {
    Rule rule = read_entry(entry, rules_.size(), parent_of(entry), *store_);
    if (!rule.meaning.empty()) {
      rule.area = builtin_ != nullptr ? "site" : base_name(rule.file.substr(0, rule.file.rfind('/')));
    }
    if (builtin_ != nullptr) {
      settle_site_defaults(rule);
    }
    rules_.push_back(rule);
  }

  void add_explained(const RuleValue& entry, const Rule& rule, const KnownNames& known) {
    if (const RuleValue* explains = entry.find("explains")) {
      for (const RuleValue& item : explains->as_list()) {
        causes_.push_back(read_explained(item, rule, *store_));
        known.check_findings(item.find("codes"));
      }
    }
  }

  void add_cause_rows(const KnownNames& known) {
    // A subject's own rows are nearer causes than the general ones.
    std::ranges::stable_partition(
        cause_rows_, [](const RuleValue& row) { return !row.file.ends_with("core/causes.toml"); });
    for (const RuleValue& row : cause_rows_) {
      causes_.push_back(read_cause_row(row, *store_));
      known.check_findings(row.find("causes"));
      known.check_findings(row.find("effects"));
    }
    if (builtin_ != nullptr) {
      causes_.insert(causes_.end(), builtin_->causes().begin(), builtin_->causes().end());
    }
  }

  const Rulebook* builtin_;
  std::shared_ptr<RuleStore> store_ = std::make_shared<RuleStore>();
  std::vector<RuleValue> entries_;
  std::vector<RuleValue> cause_rows_;
  std::vector<Rule> rules_;
  std::vector<CauseRule> causes_;
};

}  // namespace

std::shared_ptr<const Rulebook> load_builtin_rules(const std::vector<RuleFile>& files) {
  return RuleLoader(nullptr).load(files);
}

std::shared_ptr<const Rulebook> load_site_rules(const Rulebook& builtin, const std::vector<RuleFile>& files) {
  return RuleLoader(&builtin).load(files);
}

}  // namespace topotriage
