#include "parsers/formats/log/service_matcher.h"

#include <set>
#include <vector>

#include "parsers/facts/text.h"
#include "parsers/rulebook/literal_set.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// The rows whose cue `text` holds, in the table's order.
std::set<size_t> cued_service_rows(std::string_view text) {
  static const std::vector<std::string_view> cues = service_signature_cues();
  static const LiteralSet cue_set(cues);
  std::vector<size_t> hits;
  cue_set.find_all(text, hits);
  std::set<size_t> rows;
  for (const size_t hit : hits) {
    for (size_t row = 0; row < service_signatures().size(); ++row) {
      if (service_signatures()[row].cue == cues[hit]) {
        rows.insert(row);
      }
    }
  }
  return rows;
}

const Pattern& service_pattern(size_t row) {
  static const std::vector<Pattern> patterns = [] {
    std::vector<Pattern> compiled;
    for (const ServiceSignature& signature : service_signatures()) {
      compiled.emplace_back(signature.pattern);
    }
    return compiled;
  }();
  return patterns[row];
}

// A message follows nothing, or a prefix such as "host:", "[ERROR]", "pod |", "msg=" or a time. In prose a
// word comes before it.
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

}  // namespace

std::optional<ServiceMatch> match_service_message(std::string_view text, const ServiceMatchOptions& options) {
  for (const size_t row : cued_service_rows(text)) {
    const ServiceSignature& signature = service_signatures()[row];
    const std::optional<Captures> captures = service_pattern(row).find(text);
    if (!captures) {
      continue;
    }
    const auto start = static_cast<size_t>(captures->front().data() - text.data());
    const size_t end = start + captures->front().size();
    const bool is_in_place = options.is_logged || signature.place == ServiceSignature::Place::anywhere ||
                             is_message_start(text.substr(0, start));
    const bool crosses_seam = !options.seam || (start < *options.seam && end > *options.seam);
    if (!is_in_place || !crosses_seam) {
      continue;
    }
    ServiceMatch match{.signature = &signature, .end = end};
    for (size_t i = 0; i < signature.fields.size(); ++i) {
      if (const std::string_view value = (*captures)[i + 1]; !value.empty()) {
        match.fields.emplace(signature.fields[i], value);
      }
    }
    return match;
  }
  return std::nullopt;
}

}  // namespace topotriage
