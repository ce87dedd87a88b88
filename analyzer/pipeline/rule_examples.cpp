#include "analyzer/pipeline/rule_examples.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "analyzer/pipeline/analyze.h"
#include "analyzer/rules/core/dcgm_findings.h"
#include "parsers/facts/text.h"
#include "parsers/formats/job/job_prefix.h"
#include "parsers/formats/log/log_message.h"
#include "parsers/rulebook/prose_guard.h"

namespace topotriage {
namespace {

std::vector<std::string_view> prefixes_for_example(const Rule& entry, const Example& example) {
  if (read_log_message({before(example.text, "\n")}).has_prefix) {
    return {""};
  }
  switch (entry.log) {
    case LogKind::kernel:
      return {"", "[  812.000001] ", "2026-03-02T03:12:07+0100 node01 kernel: "};
    case LogKind::job:
      return {"", "[rank3]: "};
    default:
      return {"", "Mar 02 03:12:07 node01 launcher[812]: "};
  }
}

Facts facts_of_example(const Example& example, std::string_view prefix, const Rulebook& rulebook) {
  std::string text;
  for (const std::string_view line : split(example.text, '\n')) {
    text.append(prefix).append(line).append("\n");
  }
  InputReader reader({.rulebook = &rulebook});
  reader.read_member({.path = "example.log", .source = "example.log"}, text);
  return reader.finish();
}

// Another entry of the same wording gives the same event and finding.
bool has_fired(const Rule& entry, const Facts& facts, const Rulebook& rulebook, bool or_its_like) {
  const auto is_among = [&](const std::set<size_t>& entries_read) {
    return std::ranges::any_of(entries_read, [&](size_t position) {
      return position == entry.position ||
             (or_its_like && rulebook.entries()[position].wording == entry.wording);
    });
  };
  return std::ranges::any_of(facts.jobs, is_among, &JobLog::entries_read) ||
         std::ranges::any_of(facts.logs, [&](const auto& log) { return is_among(log.second.entries_read); });
}

struct PatternInExample {
  LogMessage message;
  std::string_view whole;
  std::vector<Capture> captures;
};

std::optional<PatternInExample> find_in_example(const Rule& entry, const Example& example,
                                                const Rulebook& rulebook) {
  for (const std::string_view line : split(example.text, '\n')) {
    PatternInExample found{read_log_message({line})};
    if (entry.log == LogKind::job) {
      found.message.text = split_job_prefix(found.message.text).text;
    }
    if (const auto whole = rulebook.pattern_of(entry).find_named(found.message.text, found.captures)) {
      found.whole = *whole;
      return found;
    }
  }
  return std::nullopt;
}

std::string why_not_fired(const Rule& entry, const Example& example, const Rulebook& rulebook) {
  const std::optional<PatternInExample> found = find_in_example(entry, example, rulebook);
  if (!found) {
    return fmt::format("the pattern does not match this example; it sees the line without its prefix: '{}'",
                       read_log_message({before(example.text, "\n")}).text);
  }
  if (!found->message.may_be_of(entry.log)) {
    return fmt::format(R"(this is no line of a {} log; write log = "{}")", to_string(entry.log),
                       found->message.may_be_kernel ? "kernel" : "service");
  }
  if (needs_prose_guard(entry) && !is_message_start({found->message.text.data(), found->whole.data()})) {
    return "the match starts in the middle of a sentence; start the pattern earlier, or set anywhere = true";
  }
  return entry.fallback
             ? "another entry knows this line, so this fallback does not fire"
             : "the pattern matches, but the line is dropped: another entry overrides this one, its "
               "reader refuses it, or it reads like a person's sentence";
}

// A reader may add details that no group captures.
std::string captured_in_example(std::string_view name, const PatternInExample& found, const Facts& facts) {
  const auto capture = std::ranges::find(found.captures, name, &Capture::name);
  if (capture != found.captures.end()) {
    return std::string(capture->value);
  }
  for (const LogEvent& event : all_logs(facts).events) {
    if (const auto detail = event.details.find(std::string(name)); detail != event.details.end()) {
      return detail->second;
    }
  }
  return {};
}

// A check may withdraw a finding, by what it knows of the machine.
bool must_make_finding(const Rule& entry, const Rulebook& rulebook) {
  const auto checks_its_code = [&](const Rule& other) {
    return other.code == entry.code && !other.checks.empty();
  };
  return !entry.code.empty() && entry.at_least == 1 &&
         std::ranges::none_of(rulebook.entries(), checks_its_code);
}

std::optional<std::string> fault_of_match(const Rule& entry, const Example& example, std::string_view prefix,
                                          const Rulebook& rulebook) {
  Facts facts = facts_of_example(example, prefix, rulebook);
  const std::optional<PatternInExample> found = find_in_example(entry, example, rulebook);
  if (!found || !has_fired(entry, facts, rulebook, !entry.fallback)) {
    return why_not_fired(entry, example, rulebook);
  }
  for (const Capture& wanted : example.captures) {
    if (const std::string value = captured_in_example(wanted.name, *found, facts); value != wanted.value) {
      return fmt::format("the capture '{}' is '{}', not '{}'", wanted.name, value, wanted.value);
    }
  }
  if (prefix.empty() && must_make_finding(entry, rulebook)) {
    const Diagnosis diagnosis = analyze(std::move(facts));
    if (std::ranges::count(diagnosis.findings, entry.code, &Finding::code) == 0) {
      return fmt::format("the line is read, but gives no finding {}", entry.code.name);
    }
  }
  return std::nullopt;
}

std::string locate_fault(const Rule& entry, const Example& example, std::string_view prefix,
                         std::string_view fault) {
  const std::string under = prefix.empty() ? "" : fmt::format("under the prefix '{}', ", prefix);
  return fmt::format("{}:{}: {}{}", entry.file, example.line, under, fault);
}

std::optional<std::string> failed_dcgm_example(const Rule& entry, const Rulebook& rulebook) {
  for (const Example& example : entry.matches) {
    const std::vector<DcgmMatch> matches = match_dcgm_text(example.text, rulebook);
    const auto match = std::ranges::find(matches, &entry, &DcgmMatch::entry);
    if (match == matches.end()) {
      return locate_fault(entry, example, "",
                          "the pattern does not match, or another entry takes the message");
    }
    for (const Capture& wanted : example.captures) {
      const auto value = match->captures.find(std::string(wanted.name));
      if (value == match->captures.end() || value->second != wanted.value) {
        return locate_fault(entry, example, "",
                            fmt::format("the capture '{}' is not '{}'", wanted.name, wanted.value));
      }
    }
  }
  for (const Example& example : entry.near_misses) {
    if (std::ranges::count(match_dcgm_text(example.text, rulebook), &entry, &DcgmMatch::entry) > 0) {
      return locate_fault(entry, example, "",
                          "this no_match example fires the entry; make the pattern stricter");
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> failed_example(const Rule& entry, const Rulebook& rulebook) {
  if (entry.log == LogKind::dcgm) {
    return failed_dcgm_example(entry, rulebook);
  }
  for (const Example& example : entry.matches) {
    for (const std::string_view prefix : prefixes_for_example(entry, example)) {
      if (const auto fault = fault_of_match(entry, example, prefix, rulebook)) {
        return locate_fault(entry, example, prefix, *fault);
      }
    }
  }
  for (const Example& example : entry.near_misses) {
    for (const std::string_view prefix : prefixes_for_example(entry, example)) {
      if (has_fired(entry, facts_of_example(example, prefix, rulebook), rulebook, false)) {
        return locate_fault(entry, example, prefix,
                            "this no_match example fires the entry; make the pattern stricter");
      }
    }
  }
  return std::nullopt;
}

}  // namespace topotriage
