#include "parsers/formats/log/matched_line.h"

#include <algorithm>
#include <tuple>

#include "parsers/rulebook/job_tier.h"
#include "parsers/rulebook/prose_guard.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// An entry's own line tells which of the two services a file of their common format belongs to.
std::optional<Service> service_of_event(Event event) {
  if (event.name.starts_with("imex-")) {
    return Service::imex;
  }
  return event.name.starts_with("fm-") ? std::optional(Service::fabric_manager) : std::nullopt;
}

}  // namespace

void MatchedLine::match(const Line& line, const std::vector<size_t>& cued, const Rulebook& rulebook,
                        bool with_fallbacks) {
  text_.assign(line.text);
  message_ = read_log_message({text_, line.number});
  matches_.clear();
  for (const size_t position : cued) {
    const Rule& rule = rulebook.entries()[position];
    if (!message_.may_be_of(rule.log) || (rule.fallback && !with_fallbacks) || job_tier_of(rule)) {
      continue;
    }
    if (rule.pattern.empty()) {
      matches_.push_back({.rule = &rule});
    } else {
      try_pattern(rule, rulebook);
    }
  }
  // syslog joins the lines of one message, and the later ones add to what the first one says.
  std::ranges::sort(matches_, {}, [](const Match& match) {
    const Rule& rule = *match.rule;
    return std::tuple(rule.fallback, rule.fallback ? rule.gravity : 0, match.end, rule.position);
  });
}

void MatchedLine::try_pattern(const Rule& rule, const Rulebook& rulebook) {
  const std::optional<std::string_view> whole =
      rulebook.pattern_of(rule).find_named(message_.text, captures_);
  if (!whole) {
    return;
  }
  if (rule.is_in(group::needs_kernel_prefix) && !looks_like_kernel(message_)) {
    return;
  }
  const std::string_view lead(message_.text.data(), whole->data());
  if (needs_prose_guard(rule) && !message_.is_of_fabric_service && !is_message_start(lead)) {
    return;
  }
  const auto start = static_cast<size_t>(whole->data() - text_.data());
  matches_.push_back({&rule, captures_, start, start + whole->size()});
}

const MatchedLine::Match* MatchedLine::find(const Rule& rule) const {
  const auto found = std::ranges::find(matches_, &rule, &Match::rule);
  return found == matches_.end() ? nullptr : &*found;
}

const Rule* MatchedLine::first_pattern() const {
  const auto found = std::ranges::find_if(
      matches_, [](const Match& match) { return match.end > 0 && match.rule->reader != "read_nothing"; });
  return found == matches_.end() ? nullptr : found->rule;
}

bool MatchedLine::is_overridden(const Rule& rule) const {
  return std::ranges::any_of(matches_, [&](const Match& other) {
    return other.rule != &rule && std::ranges::any_of(other.rule->overrides, [&](std::string_view name) {
             return name == rule.event.name || name == rule.code.name;
           });
  });
}

bool MatchedLine::run_reader(const Match& match, LogState& log) const {
  const Rule& rule = *match.rule;
  if (!reader_of(rule)({rule, message_, match.captures}, log)) {
    return false;
  }
  log.note_entry(rule);
  if (const std::optional<Service> service = service_of_event(rule.event)) {
    log.see_fabric_service(message_, service);
  }
  return true;
}

void MatchedLine::record(LogState& log) {
  std::vector<size_t> wordings_read;  // two patterns of one wording count the line once
  for (const Match& match : matches_) {
    const Rule& rule = *match.rule;
    if (rule.fallback && !wordings_read.empty()) {
      break;
    }
    if (std::ranges::count(wordings_read, rule.wording) == 0 && !is_overridden(rule) &&
        run_reader(match, log)) {
      wordings_read.push_back(rule.wording);
    }
  }
  if (message_.is_of_fabric_service) {
    log.see_fabric_service(message_, std::nullopt);
  }
}

}  // namespace topotriage
