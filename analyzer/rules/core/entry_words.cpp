#include "analyzer/rules/core/entry_words.h"

#include <algorithm>
#include <string>
#include <vector>

#include "parsers/facts/text.h"
#include "parsers/rulebook/placeholders.h"

namespace topotriage {
namespace {

constexpr size_t most_listed_values = 4;

std::string captured_text(const LogEvent& event, std::string_view name) {
  if (name == "device" && event.device) {
    return to_string(*event.device);
  }
  const std::string_view value = logged_detail(event, std::string(name));
  return std::string(value.empty() && name == "host" ? event.first.host : value);
}

uint64_t count_of_lines(const LogEvents& events) {
  uint64_t count = 0;
  for (const LogEvent* event : events) {
    count += event->count;
  }
  return count;
}

std::string words_for_placeholder(const Placeholder& placeholder, const LogEvents& events) {
  std::vector<std::string> values;
  for (const LogEvent* event : events) {
    std::string value = captured_text(*event, placeholder.name);
    if (!value.empty() && std::ranges::count(values, value) == 0 && values.size() < 100) {
      values.push_back(std::move(value));
    }
  }
  if (!values.empty()) {
    return list_in_words(values, most_listed_values);
  }
  if (placeholder.name == "count") {
    return std::to_string(count_of_lines(events));
  }
  if (placeholder.name == "times") {
    return times_if_repeated(count_of_lines(events));
  }
  return std::string(placeholder.otherwise.value_or("(not shown)"));
}

// Nothing if the line lacks a value that the command needs.
std::optional<std::string> command_for_event(std::string_view command, const LogEvent& event) {
  bool is_whole = true;
  std::string filled = fill_placeholders(command, [&](const Placeholder& placeholder) {
    const std::string value = captured_text(event, placeholder.name);
    is_whole = is_whole && (!value.empty() || placeholder.otherwise);
    return value.empty() ? std::string(placeholder.otherwise.value_or("")) : shell_word(value);
  });
  return is_whole ? std::optional(std::move(filled)) : std::nullopt;
}

}  // namespace

void word_from_entry(const Rule& entry, const LogEvents& events, Finding& finding) {
  const auto in_words = [&](std::string_view text) {
    return fill_placeholders(
        text, [&](const Placeholder& placeholder) { return words_for_placeholder(placeholder, events); });
  };
  finding.message = in_words(entry.message);
  finding.brief = in_words(entry.brief);
  finding.fix = in_words(entry.fix);
  finding.commands.clear();
  for (const std::string_view pattern : entry.commands) {
    const size_t before = finding.commands.size();
    for (const LogEvent* event : events) {
      std::optional<std::string> command = command_for_event(pattern, *event);
      const bool is_new = command && std::find(finding.commands.begin() + static_cast<ptrdiff_t>(before),
                                               finding.commands.end(), *command) == finding.commands.end();
      if (is_new && finding.commands.size() < before + most_listed_values) {
        finding.commands.push_back(std::move(*command));
      }
    }
  }
}

}  // namespace topotriage
