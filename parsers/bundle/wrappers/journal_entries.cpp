// The journal's JSON. The scanner reads an entry that is one line as the log line that it stands for.
#include <set>

#include <nlohmann/json.hpp>

#include "parsers/bundle/wrappers/wrappers.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/journal_json.h"
#include "parsers/formats/log/log_prefix.h"

namespace topotriage {
namespace {

// The index of the line that closes the journal entry which opens at `first`.
std::optional<size_t> end_of_pretty_entry(const std::vector<BatchLine>& lines, size_t first) {
  if (trim_left(lines[first].text) != "{") {
    return std::nullopt;
  }
  bool has_message = false;
  for (size_t index = first + 1; index < lines.size(); ++index) {
    const std::string_view text = trim_left(lines[index].text);
    if (text.ends_with('{') || text.starts_with('}')) {
      return has_message && text.starts_with('}') ? std::optional(index) : std::nullopt;
    }
    has_message |= text.starts_with("\"MESSAGE\"");
  }
  return std::nullopt;
}

// Not an object if the line is no entry, or the message is not a string.
nlohmann::json parse_journal_entry(std::string_view line) {
  constexpr size_t longest_entry = 64 << 10;
  if (line.size() > longest_entry || !is_journal_json(trim_left(line))) {
    return {};
  }
  nlohmann::json entry = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
  return entry.is_object() && entry["MESSAGE"].is_string() ? entry : nlohmann::json();
}

std::string writer_of_entry(const nlohmann::json& entry) {
  return journal_field(entry, "SYSLOG_IDENTIFIER") + " " + journal_field(entry, "_PID");
}

// As when a health check prints a listing or a part of dmesg. NVIDIA's services stamp and indent their own
// lines.
bool shows_relayed_output(const nlohmann::json& entry) {
  const std::string program = journal_field(entry, "SYSLOG_IDENTIFIER");
  if ((program.starts_with("nv") && program != "nvidia-smi") || program.starts_with("systemd")) {
    return false;
  }
  const std::string message = journal_field(entry, "MESSAGE");
  if (program == "kernel" || journal_field(entry, "_TRANSPORT") == "kernel") {
    return starts_with_time_stamp(message) && !message.starts_with('[');
  }
  const bool is_from_listing =
      message.starts_with("    ") || message.starts_with('\t') || message.starts_with('|');
  return is_from_listing || message.starts_with("NVRM: ") || starts_with_time_stamp(message) ||
         (program.empty() && !entry.contains("__REALTIME_TIMESTAMP"));
}

}  // namespace

void fold_journal_entries(LineBatch& batch) {
  const std::vector<BatchLine>& lines = batch.lines();
  if (std::ranges::none_of(lines, [](const BatchLine& line) { return line.text.ends_with('{'); })) {
    return;
  }
  std::vector<BatchLine> folded;
  for (size_t index = 0; index < lines.size(); ++index) {
    folded.push_back(lines[index]);
    const std::optional<size_t> end = end_of_pretty_entry(lines, index);
    if (!end) {
      continue;
    }
    std::string entry;
    for (; index < *end; ++index) {
      const std::string_view member = trim_left(lines[index].text);
      entry += member;
      if (member.starts_with("\"MESSAGE\"")) {
        folded.back().line_in_file = lines[index].line_in_file;
      }
    }
    folded.back().text = batch.keep(entry + "}");
  }
  if (folded.size() < lines.size()) {
    batch.replace_all(std::move(folded));
  }
}

void release_relayed_output(LineBatch& batch) {
  std::set<std::string> relaying_writers;
  for (const BatchLine& line : batch.lines()) {
    if (const nlohmann::json entry = parse_journal_entry(line.text);
        entry.is_object() && shows_relayed_output(entry)) {
      relaying_writers.insert(writer_of_entry(entry));
    }
  }
  if (relaying_writers.empty()) {
    return;
  }
  batch.rewrite([&](std::string_view line, std::string& text) {
    const nlohmann::json entry = parse_journal_entry(line);
    if (!entry.is_object() || !relaying_writers.contains(writer_of_entry(entry))) {
      return false;
    }
    const nlohmann::json record = {{"host", journal_field(entry, "_HOSTNAME")}, {"log", entry["MESSAGE"]}};
    text = record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
    return true;
  });
}

}  // namespace topotriage
