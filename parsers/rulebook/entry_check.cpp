#include "parsers/rulebook/entry_check.h"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/rulebook/literal_set.h"
#include "parsers/rulebook/pattern.h"
#include "parsers/rulebook/placeholders.h"
#include "parsers/rulebook/spelling.h"

namespace topotriage {
namespace {

bool lists_name(Words names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

void check_definition(const RuleValue& entry) {
  entry.required("code", "'meaning' defines a code");
  entry.required("severity", "a new code needs info, warning or error");
  entry.required("blames", "a new code says whose fault it is, such as hardware");
  entry.required("action", "a new code names the first step of its fix, such as reboot");
  entry.required("fix", "a new code says what to do");
}

void check_cues(const RuleValue& entry, const Rule& rule) {
  constexpr size_t shortest_cue = LiteralSet::shortest_literal;
  for (const RuleValue& cue : entry.find("cue")->as_list()) {
    if (cue.text.size() < shortest_cue) {
      throw cue.mistake(fmt::format("the cue '{}' is too short to search for quickly; use {} bytes or more",
                                    cue.text, shortest_cue));
    }
  }
  for (const Example& example : rule.matches) {
    if (std::ranges::none_of(rule.cues, [&](std::string_view cue) { return contains(example.text, cue); })) {
      throw RuleValue{.file = rule.file, .line = example.line}.mistake(fmt::format(
          "this example lacks the cue '{}'; a cue is plain text that every match holds", rule.cues.front()));
    }
  }
}

void check_placeholders(const RuleValue& entry, std::string_view key, std::string_view text, Words captures) {
  std::vector<std::string_view> known(captures.begin(), captures.end());
  known.insert(known.end(), {"count", "times"});
  const RuleValue* own = entry.find(key);
  for (const Placeholder& placeholder : placeholders_in(text)) {
    if (placeholder.otherwise || lists_name(known, placeholder.name)) {
      continue;
    }
    if (own == nullptr) {
      throw entry.mistake(fmt::format("the {0} that it inherits has {1}; capture that, or give a '{0}' here",
                                      key, placeholder.whole));
    }
    throw own->mistake(fmt::format("the pattern has no capture for {}{}", placeholder.whole,
                                   suggest_spelling(placeholder.name, known)));
  }
}

void check_captures(const RuleValue& entry, const Rule& rule) {
  if (const std::string error = Pattern::error_in(rule.pattern); !error.empty()) {
    throw entry.find("pattern")->mistake(fmt::format(
        R"(the pattern is not valid: {}; write \( for a bracket, and (?P<name>...) to capture)", error));
  }
  const Pattern pattern(rule.pattern);
  const std::vector<std::string_view> captures = pattern.capture_names();
  if (const RuleValue* distinct = entry.find("distinct")) {
    for (const RuleValue& name : distinct->as_list()) {
      if (!lists_name(captures, name.text)) {
        throw name.unknown("capture", captures);
      }
    }
  }
  if (!rule.reader.empty()) {
    return;  // it may add details of its own
  }
  check_placeholders(entry, "message", rule.message, captures);
  check_placeholders(entry, "brief", rule.brief, captures);
  check_placeholders(entry, "fix", rule.fix, captures);
  for (const std::string_view command : rule.commands) {
    check_placeholders(entry, "commands", command, captures);
  }
}

void check_purpose(const RuleValue& entry, const Rule& rule) {
  if (rule.code.empty() && rule.event.empty() && rule.reader.empty()) {
    throw entry.mistake("the entry does nothing; give it a 'code', an 'event' or a 'harmless' note");
  }
  if (!rule.code.empty() && !rule.harmless.empty()) {
    throw entry.find("harmless")->mistake("a harmless line makes no finding; remove 'code' or 'harmless'");
  }
  for (const std::string_view key :
       {"checks", "explains", "severity", "message", "fix", "commands", "reason"}) {
    if (entry.find(key) != nullptr) {
      entry.required("code", fmt::format("'{}' belongs to a finding", key));
    }
  }
}

}  // namespace

KnownNames::KnownNames(std::span<const Rule> entries) {
  for (const Rule& rule : entries) {
    events_.insert(events_.end(), {rule.event.name, rule.code.name});
    groups_.insert(groups_.end(), rule.groups.begin(), rule.groups.end());
  }
  for (std::vector<std::string_view>* names : {&events_, &groups_}) {
    std::erase(*names, "");
    std::ranges::sort(*names);
    names->erase(std::unique(names->begin(), names->end()), names->end());
  }
}

void KnownNames::check_events(const RuleValue* names) const {
  for (const RuleValue& name : names == nullptr ? std::span<const RuleValue>() : names->as_list()) {
    if (!lists_name(events_, name.text)) {
      throw name.unknown("event", events_);
    }
  }
}

void KnownNames::check_findings(const RuleValue* names) const {
  for (RuleValue name : names == nullptr ? std::span<const RuleValue>() : names->as_list()) {
    const bool is_group = consume(name.text, "@");
    if (!lists_name(is_group ? groups_ : events_, name.text)) {
      throw is_group ? name.unknown("group", groups_) : name.unknown("code", events_);
    }
  }
}

void check_entry(const RuleValue& entry, const Rule& rule, const KnownNames& known) {
  if (!rule.meaning.empty()) {
    check_definition(entry);
  }
  check_purpose(entry, rule);
  if (!rule.cues.empty()) {
    check_cues(entry, rule);
  }
  if (!rule.cues.empty() || !rule.pattern.empty()) {
    check_captures(entry, rule);
  }
  known.check_events(entry.find("cleared_by"));
  known.check_events(entry.find("overrides"));
}

void check_site_entry(const RuleValue& entry, const Rule& rule) {
  for (const std::string_view key : {"checks", "reader"}) {
    if (const RuleValue* function = entry.find(key)) {
      throw function->mistake(fmt::format("'{}' names C++, which only built-in rules can; remove it", key));
    }
  }
  if (!rule.meaning.empty() && !rule.code.name.starts_with("site-")) {
    throw entry.find("code")->mistake(
        fmt::format("a new code must start with site-; write 'site-{}'", rule.code.name));
  }
  if (rule.meaning.empty() && entry.find("explains") == nullptr) {
    entry.required("pattern", "give a regular expression for the line");
  }
}

}  // namespace topotriage
