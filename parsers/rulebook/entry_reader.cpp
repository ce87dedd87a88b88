#include "parsers/rulebook/entry_reader.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <type_traits>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr auto entry_keys = std::to_array<std::string_view>(
    {"code",     "event",    "groups",   "meaning",  "gravity",    "watches",   "checks", "explains",
     "severity", "blames",   "action",   "reason",   "message",    "brief",     "fix",    "commands",
     "at_least", "together", "harmless", "log",      "cue",        "pattern",   "reader", "distinct",
     "anywhere", "fallback", "match",    "no_match", "cleared_by", "overrides", "like"});

// An entry that sets one of these words a finding of its own.
constexpr auto wording_keys =
    std::to_array<std::string_view>({"groups", "gravity", "severity", "blames", "action", "reason", "message",
                                     "brief", "fix", "commands", "at_least", "cleared_by", "harmless"});

constexpr std::string_view address_pattern = R"([0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2}(?:\.[0-7])?)";

// Overwrites a member with a key's value, if the table has the key.
class KeyReader {
 public:
  KeyReader(const RuleValue& table, RuleStore& store) : table_(table), store_(store) {}

  template <typename Member>
  void operator()(std::string_view key, Member& member) const {
    const RuleValue* value = table_.find(key);
    if (value == nullptr) {
      return;
    }
    if constexpr (std::is_same_v<Member, std::string_view>) {
      member = value->as_text();
    } else if constexpr (std::is_same_v<Member, Words>) {
      member = value->as_words(store_);
    } else if constexpr (std::is_same_v<Member, bool>) {
      member = value->as_flag();
    } else if constexpr (std::is_same_v<Member, double>) {
      member = value->as_seconds();
    } else if constexpr (std::is_enum_v<Member>) {
      member = value->as_term<Member>();
    } else {
      member = static_cast<Member>(value->as_count());
    }
  }

 private:
  const RuleValue& table_;
  RuleStore& store_;
};

std::string_view read_name(const RuleValue& entry, std::string_view key) {
  const RuleValue* value = entry.find(key);
  if (value == nullptr) {
    return {};
  }
  const std::string_view name = value->as_text();
  const auto is_allowed = [](char c) { return is_lower(c) || is_digit(c) || c == '-'; };
  if (!is_lower(name.front()) || !std::ranges::all_of(name, is_allowed)) {
    throw value->mistake(fmt::format("write '{}' in lower-case letters, digits and hyphens", name));
  }
  return name;
}

Example read_example(const RuleValue& item, RuleStore& store) {
  if (item.type != RuleValue::Type::table) {
    return {.text = item.as_text(), .line = item.line};
  }
  std::vector<Capture> captures;
  for (const RuleValue& capture : item.items) {
    if (capture.key != "line") {
      captures.push_back({capture.key, capture.as_text()});
    }
  }
  return {.text = item.required("line", "it holds the log line").as_text(),
          .captures = store.keep(std::move(captures)),
          .line = item.line};
}

std::span<const Example> read_examples(const RuleValue& list, RuleStore& store) {
  std::vector<Example> examples;
  for (const RuleValue& item : list.as_list()) {
    examples.push_back(read_example(item, store));
  }
  return store.keep(std::move(examples));
}

void inherit_finding(const Rule& parent, bool is_alike, Rule& rule) {
  rule.area = parent.area;
  rule.groups = parent.groups;
  rule.gravity = parent.gravity;
  rule.severity = parent.severity;
  rule.blames = parent.blames;
  rule.action = parent.action;
  rule.message = parent.message;
  rule.brief = parent.brief;
  rule.fix = parent.fix;
  rule.commands = parent.commands;
  rule.together = parent.together;
  rule.cleared_by = parent.cleared_by;
  if (is_alike) {
    rule.at_least = parent.at_least;
    rule.reason = parent.reason;
  }
}

void read_finding_keys(const RuleValue& entry, Rule& rule, RuleStore& store) {
  const KeyReader read(entry, store);
  if (entry.find("fix") != nullptr) {
    rule.commands = {};  // they belong to the fix that it replaces
  }
  if (const RuleValue* groups = entry.find("groups")) {
    std::vector<std::string_view> all(rule.groups.begin(), rule.groups.end());
    std::ranges::copy(groups->as_words(store), std::back_inserter(all));
    rule.groups = store.keep(std::move(all));
  }
  read("meaning", rule.meaning);
  read("gravity", rule.gravity);
  read("watches", rule.watches);
  read("checks", rule.checks);
  read("severity", rule.severity);
  read("blames", rule.blames);
  read("action", rule.action);
  read("reason", rule.reason);
  read("message", rule.message);
  read("brief", rule.brief);
  read("fix", rule.fix);
  read("commands", rule.commands);
  read("at_least", rule.at_least);
  read("together", rule.together);
  read("cleared_by", rule.cleared_by);
  read("harmless", rule.harmless);
}

void read_line_keys(const RuleValue& entry, Rule& rule, RuleStore& store) {
  const KeyReader read(entry, store);
  rule.log = entry.required("log", "say kernel, service, job, any or dcgm").as_term<LogKind>();
  read("pattern", rule.pattern);
  if (rule.log != LogKind::dcgm) {
    rule.cues =
        entry.required("cue", "give a literal of 7 bytes or more that every such line holds").as_words(store);
  } else if (const RuleValue* cue = entry.find("cue")) {
    throw cue->mistake("every message of DCGM is tried, so there is nothing to search for; remove 'cue'");
  } else {
    // dcgmi cuts its messages inside words, so spaces count neither there nor here.
    rule.pattern = store.keep("(?i)" + boost::replace_all_copy(std::string(rule.pattern), " ", ""));
  }
  rule.pattern = store.keep(boost::replace_all_copy(std::string(rule.pattern), "{address}", address_pattern));
  read("reader", rule.reader);
  read("distinct", rule.distinct);
  read("anywhere", rule.anywhere);
  read("fallback", rule.fallback);
  read("overrides", rule.overrides);
  rule.matches = read_examples(entry.required("match", "give a line that must match"), store);
  rule.near_misses =
      read_examples(entry.required("no_match", "give a similar line that must not match"), store);
}

bool reads_lines(const RuleValue& entry) {
  return entry.find("pattern") != nullptr || entry.find("reader") != nullptr;
}

void read_cause_limits(const RuleValue& row, CauseRule& cause, RuleStore& store) {
  const KeyReader read(row, store);
  read("reach", cause.reach);
  read("before", cause.before);
  read("within", cause.within);
  read("least_severity", cause.least_severity);
}

}  // namespace

Rule name_entry(const RuleValue& entry) {
  entry.allow_only(entry_keys);
  Rule rule{.file = entry.file,
            .line = entry.line,
            .code = Code(read_name(entry, "code")),
            .event = Event(read_name(entry, "event"))};
  if (rule.event.empty() && reads_lines(entry)) {
    rule.event = Event(entry.find("harmless") == nullptr ? rule.code.name : "harmless");
  }
  return rule;
}

Rule read_entry(const RuleValue& entry, size_t position, const Rule* parent, RuleStore& store) {
  constexpr int usual_gravity = 500;
  Rule rule = name_entry(entry);
  rule.position = position;
  rule.gravity = usual_gravity;
  const bool is_alike = parent != nullptr && (parent->event == rule.event || entry.find("like") != nullptr ||
                                              (parent->event.empty() && rule.event.name == rule.code.name));
  if (parent != nullptr) {
    inherit_finding(*parent, is_alike, rule);
  }
  read_finding_keys(entry, rule, store);
  if (reads_lines(entry)) {
    read_line_keys(entry, rule, store);
  } else if (entry.find("cue") != nullptr || entry.find("match") != nullptr) {
    entry.required("pattern", "give a regular expression for the line");
  } else {
    KeyReader(entry, store)("log", rule.log);
  }
  const bool has_own_words =
      std::ranges::any_of(wording_keys, [&](std::string_view key) { return entry.find(key) != nullptr; });
  const bool repeats_parent = is_alike && !has_own_words;
  rule.wording = repeats_parent ? parent->wording : position;
  return rule;
}

CauseRule read_cause_row(const RuleValue& row, RuleStore& store) {
  row.allow_only(
      std::to_array<std::string_view>({"causes", "effects", "reach", "before", "within", "least_severity"}));
  CauseRule cause{.causes = row.required("causes", "list the codes that come first").as_words(store),
                  .effects = row.required("effects", "list the codes that follow").as_words(store)};
  read_cause_limits(row, cause, store);
  return cause;
}

CauseRule read_explained(const RuleValue& item, const Rule& cause, RuleStore& store) {
  item.allow_only(std::to_array<std::string_view>({"codes", "reach", "before", "within", "least_severity"}));
  const std::string_view name =
      cause.meaning.empty() && !cause.event.empty() ? cause.event.name : cause.code.name;
  CauseRule row{
      .causes = store.keep(std::vector{name}),
      .effects = item.required("codes", "list the codes that follow from this one").as_words(store)};
  read_cause_limits(item, row, store);
  return row;
}

}  // namespace topotriage
