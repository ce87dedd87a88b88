// Text inside JSON, which is taken a line at a time so that a cut or a paste around it does no harm:
//
//   {"number": 7, "title": "GPU lost", "body": "dmesg says:\r\n[ 81.2] NVRM: Xid ..."}
//   {"log":"[ 81.2] NVRM: Xid ...\n","stream":"stdout","time":"2026-03-02T03:12:07.412Z"}
#include <algorithm>
#include <array>
#include <limits>

#include <nlohmann/json.hpp>

#include "parsers/bundle/line_reader.h"
#include "parsers/bundle/wrappers/wrappers.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/journal_json.h"

namespace topotriage {
namespace {

// A key that only a format with a parser of its own has: Redfish, kubectl, dcgmi.
constexpr auto keys_of_json_formats = std::to_array<std::string_view>(
    {R"("@odata.)", R"("MessageId")", R"("apiVersion")", R"("DCGM )", R"("Overall Health")"});

// Keys that hold a program's output even when it is one line. The last is that of a bare string or list.
constexpr auto keys_of_output =
    std::to_array<std::string_view>({"log", "body", "message", "line", "lines", "logs", "text", "textPayload",
                                     "_raw", "description", "content", "output", "stdout", "stderr", ""});

// A string value, still with its escapes. In a list, `key` is the list's.
struct JsonString {
  std::string_view key;
  std::string_view value;
};

// From after the opening quote to the closing one, or to the end of a line that was cut.
std::string_view consume_json_string(std::string_view& text) {
  size_t end = 0;
  while (end < text.size() && text[end] != '"') {
    end += text[end] == '\\' ? 2 : 1;
  }
  const std::string_view string = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return string;
}

// `key` is the last key so far, which may be on an earlier line.
std::vector<JsonString> json_strings_in(std::string_view line, std::string_view& key) {
  std::vector<JsonString> strings;
  while (contains(line, "\"")) {
    line = after(line, "\"");
    const std::string_view string = consume_json_string(line);
    if (trim_left(line).starts_with(':')) {
      key = string;
    } else {
      strings.push_back({key, string});
    }
  }
  return strings;
}

// Nothing if it is not valid, as when it was cut inside an escape.
std::optional<std::string> decode_json_string(std::string_view escaped) {
  const auto decoded =
      nlohmann::json::parse("\"" + std::string(escaped) + "\"", nullptr, /*allow_exceptions=*/false);
  return decoded.is_string() ? std::optional(decoded.get<std::string>()) : std::nullopt;
}

// The string may hold colour codes and CRs like any file.
void append_carried_lines(std::string_view escaped, std::string_view prefix, std::string& text) {
  const std::string decoded = decode_json_string(escaped).value_or(std::string(escaped));
  MemoryStream stream(decoded.empty() ? std::string_view("\n") : decoded);
  LineReader reader(stream, std::numeric_limits<size_t>::max());
  for (std::string_view lines = reader.next_lines(); !lines.empty(); lines = reader.next_lines()) {
    for (; !lines.empty(); lines = after(lines, "\n")) {
      text.append(prefix).append(before(lines, "\n")).append("\n");
    }
  }
}

bool carries_output(const JsonString& string, bool is_json_format) {
  if (is_json_format) {
    return string.key == "log" || string.key == "body";
  }
  return contains(string.value, "\\n") || std::ranges::count(keys_of_output, string.key) > 0;
}

// A log shipper's host and Docker's time go in front of the line, as pdsh and kubectl would put them.
std::string prefix_of_record(const std::vector<JsonString>& strings) {
  const auto is_in_name = [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '.'; };
  for (const auto& [key, value] : strings) {
    if ((key == "host" || key == "hostname") && std::ranges::all_of(value, is_in_name) &&
        std::ranges::any_of(value, is_digit)) {
      return std::string(value) + ": ";
    }
  }
  const auto time = std::ranges::find(strings, "time", &JsonString::key);
  return time == strings.end() ? "" : kubectl_prefix(time->value);
}

}  // namespace

bool is_json_line(std::string_view line) {
  line = trim_left(line);
  const std::string_view brackets =
      consume_while(line, [](char c) { return c == '{' || c == '[' || c == ' '; });
  if (!consume(line, "\"")) {
    return false;
  }
  consume_json_string(line);
  line = trim_left(line);
  // A row of CSV starts in the same way, but goes on after the comma.
  return !brackets.empty() || line.empty() || line == "," || line.starts_with(':');
}

bool holds_json_format(const LineBatch& batch) {
  return std::ranges::any_of(batch.lines(), [](const BatchLine& line) {
    return is_json_line(line.text) && std::ranges::any_of(keys_of_json_formats, [&](std::string_view key) {
             return contains(line.text, key);
           });
  });
}

void unwrap_json_strings(LineBatch& batch, bool is_json_format) {
  std::string_view key;
  batch.rewrite([&](std::string_view line, std::string& text) {
    if (!is_json_line(line) || is_journal_json(trim_left(line))) {
      return false;
    }
    const std::vector<JsonString> strings = json_strings_in(line, key);
    const auto is_carrier = [&](const JsonString& string) { return carries_output(string, is_json_format); };
    // Ansible gives each output twice: as a string, and as a list of lines.
    const auto is_copy = [](const JsonString& string) {
      return string.key == "stdout_lines" || string.key == "stderr_lines";
    };
    if (std::ranges::none_of(strings, is_carrier) && std::ranges::none_of(strings, is_copy)) {
      return false;
    }
    const std::string prefix = prefix_of_record(strings);
    for (const JsonString& string : strings) {
      if (!is_copy(string) && (is_carrier(string) || contains(string.value, " "))) {
        append_carried_lines(string.value, prefix, text);
      }
    }
    return true;
  });
}

}  // namespace topotriage
