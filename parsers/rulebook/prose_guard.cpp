#include "parsers/rulebook/prose_guard.h"

#include "parsers/facts/text.h"

namespace topotriage {

bool is_message_start(std::string_view lead) {
  lead = trim(lead);
  if (lead.ends_with("=\"") || lead.ends_with(":\"") || lead == "`" || lead == "\"") {
    return true;
  }
  if (lead.empty() || is_digit(lead.back()) || contains(":]|>=*-", lead.substr(lead.size() - 1))) {
    return true;
  }
  const std::string_view last_word = lead.substr(lead.find_last_of(" \t") + 1);
  const bool is_utc_time = last_word.ends_with('Z') && is_digit(last_word.front());
  return is_utc_time || last_word == "ERROR" || last_word == "WARN" || last_word == "INFO";
}

}  // namespace topotriage
