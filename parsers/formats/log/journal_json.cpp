#include "parsers/formats/log/journal_json.h"

#include <ctime>

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "parsers/facts/text.h"

namespace topotriage {

// The journal writes a value that is not valid UTF-8 as an array of bytes.
std::string journal_field(const nlohmann::json& entry, const char* name) {
  const auto value = entry.find(name);
  if (value == entry.end()) {
    return "";
  }
  if (value->is_string()) {
    return value->get<std::string>();
  }
  std::string bytes;
  for (const nlohmann::json& byte : *value) {
    bytes += byte.is_number_unsigned() ? static_cast<char>(byte.get<uint8_t>()) : '?';
  }
  return bytes;
}

bool is_journal_json(std::string_view line) {
  return line.starts_with('{') && contains(line, "\"MESSAGE\"");
}

std::optional<std::string> journal_json_as_text(std::string_view line) {
  // Ten times journald's longest line. Once parsed, an entry can take forty times its size.
  constexpr size_t longest_entry = 480 << 10;
  if (line.size() > longest_entry) {
    return std::nullopt;
  }
  const auto entry = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!entry.is_object()) {
    return std::nullopt;
  }
  constexpr uint64_t million = 1'000'000;
  std::string text;
  const std::string host = journal_field(entry, "_HOSTNAME");
  if (const auto time = parse_integer<uint64_t>(journal_field(entry, "__REALTIME_TIMESTAMP"))) {
    text = fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:06}+0000 {} ",
                       fmt::gmtime(static_cast<std::time_t>(*time / million)), *time % million,
                       host.empty() ? "localhost" : host);
  }
  const std::string tag = journal_field(entry, "SYSLOG_IDENTIFIER");
  if (tag == "kernel" || journal_field(entry, "_TRANSPORT") == "kernel") {
    text += "kernel: ";
    if (const auto uptime = parse_integer<uint64_t>(journal_field(entry, "__MONOTONIC_TIMESTAMP"))) {
      text += fmt::format("[{}.{:06}] ", *uptime / million, *uptime % million);
    }
  } else {
    text += fmt::format("{}[{}]: ", tag.empty() ? "unknown" : tag,
                        parse_integer(journal_field(entry, "_PID")).value_or(0));
  }
  return text + journal_field(entry, "MESSAGE");
}

}  // namespace topotriage
