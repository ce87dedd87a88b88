// Redfish LogEntry objects, alone or in a collection. The JSON is read token by token and not as a document,
// since a paste may start and stop anywhere, and evidence needs the line of each message.
#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "parsers/facts/text.h"
#include "parsers/formats/bmc/bmc_records.h"
#include "parsers/formats/bmc/redfish_entry.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

constexpr std::string_view redfish_log_sample = R"({
  "@odata.type": "#LogEntry.v1_9_0.LogEntry",
  "Created": "2026-03-02T03:11:58+00:00",
  "EntryType": "Event",
  "Message": "Power supply redundancy is lost.",
  "Severity": "Critical"
}
)";

// The next string with its quotes, number, word or single mark.
std::string_view consume_redfish_token(std::string_view& text) {
  text = trim_left(text);
  std::string_view rest = text;
  if (consume(rest, "\"")) {
    while (!rest.empty() && !consume(rest, "\"")) {
      rest.remove_prefix(std::min<size_t>(rest.front() == '\\' ? 2 : 1, rest.size()));
    }
  } else if (consume_while(rest, [](char c) { return is_letter(c) || is_digit(c); }).empty() &&
             !rest.empty()) {
    rest.remove_prefix(1);
  }
  const std::string_view token = text.substr(0, text.size() - rest.size());
  text = rest;
  return token;
}

std::string value_of_redfish_token(std::string_view token) {
  if (!token.starts_with('"')) {
    return token == "null" ? "" : std::string(token);
  }
  const auto decoded = nlohmann::json::parse(token, nullptr, /*allow_exceptions=*/false);
  return decoded.is_string() ? decoded.get<std::string>() : std::string(token.substr(1));
}

bool is_sign_of_log_entry(std::string_view line) {
  return contains(line, "#LogEntry") || contains(line, "\"EntryType\"") || contains(line, "\"MessageId\"");
}

class RedfishLogParser : public TextParser {
 public:
  explicit RedfishLogParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    if (text.empty() || !contains("\"{}[]", text.substr(0, 1))) {
      return false;
    }
    // Other JSON has "Created" too, so lines are only watched until one shows what they are.
    is_in_log_ = is_in_log_ || is_sign_of_log_entry(text);
    const bool is_taken = is_in_log_;
    read_tokens(text, line);
    return is_taken;
  }

  void finish() override {
    while (objects_.size() > 1) {
      close_object();
    }
    close_object();
    // Dell lists the newest first.
    if (!records_.empty() && wall_seconds_between(records_.front().when, records_.back().when) < 0.0 &&
        std::ranges::is_sorted(records_, std::greater<>(),
                               [](const BmcRecord& one) { return one.when.local; })) {
      std::ranges::reverse(records_);
    }
    for (BmcRecord& record : records_) {
      add_bmc_record(std::move(record), context_);
    }
  }

 private:
  struct Object {
    RedfishFields fields;
    Evidence message;
  };

  void read_tokens(std::string_view text, const Line& line) {
    constexpr size_t deepest = 64;
    for (std::string_view token = consume_redfish_token(text); !token.empty();
         token = consume_redfish_token(text)) {
      if (token == "{" && objects_.size() < deepest) {
        objects_.emplace_back();
      } else if (token == "}") {
        close_object();
      } else if (token.starts_with('"') && trim_left(text).starts_with(':')) {
        consume_redfish_token(text);
        read_member(token.substr(1, token.size() - 2), text, line);
      }
    }
  }

  void read_member(std::string_view key, std::string_view rest, const Line& line) {
    if (!is_wanted_redfish_key(key)) {
      return;
    }
    const std::string_view token = consume_redfish_token(rest);
    Object& object = objects_.back();
    object.fields.try_emplace(std::string(key), value_of_redfish_token(token));
    if (key == "Message") {
      object.message = context_.evidence({token, line.number});  // the whole log may be one line
    }
  }

  // The outermost stands for whatever was opened before the first line that was offered.
  void close_object() {
    const Object closed = std::move(objects_.back());
    objects_.pop_back();
    std::optional<BmcRecord> record = is_in_log_ ? record_of_redfish_entry(closed.fields) : std::nullopt;
    if (objects_.empty()) {
      objects_.emplace_back();
      is_in_log_ = false;
    } else if (!record) {
      pass_on_oem_fields(closed.fields, objects_.back().fields);
    }
    if (record && context_.facts.has_room_for_record(records_.size(), context_.source)) {
      record->evidence = closed.message;
      records_.push_back(std::move(*record));
    }
  }

  TextContext& context_;
  std::vector<Object> objects_{1};
  std::vector<BmcRecord> records_;
  bool is_in_log_ = false;
};

// A vendor's fields may hold serials and names. Those that tell the format stay.
std::string without_unused_redfish_values(std::string_view line, std::string_view mark) {
  std::string kept;
  std::string_view key;
  while (!line.empty()) {
    kept += consume_while(line, is_space);
    const std::string_view token = consume_redfish_token(line);
    const bool is_string = token.starts_with('"');
    const bool is_key = is_string && trim_left(line).starts_with(':');
    key = is_key ? token.substr(1, token.size() - 2) : key;
    const bool is_unused = is_string && !is_key && !is_wanted_redfish_key(key) && !key.starts_with("@odata.");
    kept += is_unused ? fmt::format("\"{}\"", mark) : std::string(token);
  }
  return kept;
}

}  // namespace

Format redfish_log_format() {
  return {.name = "Redfish log",
          .sample = redfish_log_sample,
          .by_text = make_text_parser<RedfishLogParser>,
          .opening = {.cues = {"#LogEntry", "\"EntryType\"", "\"MessageId\"", "\"Created\""}},
          .for_redact = {.context = {{16, R"re(^(?:\{$|"(?:Created|EntryCode|Message)":))re"}},
                         .without_unused = without_unused_redfish_values}};
}

}  // namespace topotriage
