#include "parsers/formats/log/log_reader.h"

#include <algorithm>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/job/job_log_reader.h"
#include "parsers/formats/log/log_formats.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool is_reboot_mark(std::string_view line) {
  return line.starts_with("-- Boot ") || line.starts_with("-- Reboot --");
}

bool is_for_storms(const Rule& rule) {
  return rule.pattern.empty() && !rule.fallback;
}

}  // namespace

LogReader::LogReader(TextContext& context)
    : scanned_(context),
      context_(context),
      rulebook_(context.facts.rulebook != nullptr ? *context.facts.rulebook : builtin_rulebook()),
      has_site_rules_(&rulebook_ != &builtin_rulebook()),
      hosts_(context_, rulebook_),
      is_in_install_log_(is_install_log(base_name(context.source))) {}

const Format* LogReader::read(const Line& line, const std::vector<size_t>& builtin_cues, bool is_stamped,
                              bool is_in_listing) {
  if (context_.section_number != scanned_.section_number) {
    enter_section(line.number);
  }
  if (line.text.empty()) {
    return nullptr;
  }
  if (!is_stamped && is_reboot_mark(line.text)) {
    record_held();
    hosts_.see_reboot_mark(line);
    return nullptr;
  }
  find_cued_entries(line, builtin_cues);
  if (is_in_install_log_) {
    return read_install_line(line);
  }
  JobLogReader* job = scanned_.job;
  if (job == nullptr || is_in_listing || (is_stamped && is_cued_for_storms()) ||
      (cued_.empty() && !job->is_watching() && line.number > opening_ends_at_)) {
    return read_for_host(line, is_stamped, is_in_listing);
  }
  const JobLogReader::Use use = job->read(line, cued_, scanned_.host, is_stamped);
  const Format* format = use == JobLogReader::Use::taken ? nullptr : read_for_host(line, is_stamped, false);
  return format == nullptr && use != JobLogReader::Use::none ? &job_log_format() : format;
}

void LogReader::find_cued_entries(const Line& line, const std::vector<size_t>& builtin_cues) {
  if (has_site_rules_) {
    rulebook_.find_cued(line.text, cued_);
  } else if (builtin_cues.empty()) {
    cued_.clear();
    return;
  } else {
    cued_ = builtin_cues;
    rulebook_.turn_cues_into_entries(cued_);
  }
  const auto only_silences_others = [&](size_t position) {
    return rulebook_.entries()[position].reader == "read_nothing";
  };
  if (line.number > opening_ends_at_ && std::ranges::all_of(cued_, only_silences_others)) {
    cued_.clear();
  }
}

const Format* LogReader::read_for_host(const Line& line, bool is_stamped, bool is_in_listing) {
  const bool may_go_on = !is_stamped && !is_in_listing && wrapped_.may_go_on_in(line);
  if (is_in_listing && is_stamped) {
    note_host_of_listing(line);
  }
  const bool may_tell_of_log = !is_in_listing && (is_near_start_or_use(line) ||
                                                  (is_stamped && hosts_.may_name_another_host(line.text)));
  if (cued_.empty() && !may_go_on && !may_tell_of_log) {
    if (is_stamped) {
      wrapped_.start(line, line.number);
    }
    return nullptr;
  }
  const Format* format = read_wanted_line(line, may_go_on, is_in_listing);
  if (format != nullptr) {
    last_taken_ = line.number;
    note_format(format);
  }
  return format;
}

const Format* LogReader::read_if_storm_goes_on(const Line& line) {
  const Rule* rule = storm_.recognize(line);
  if (rule == nullptr || has_site_rules_ || context_.section_number != scanned_.section_number) {
    return nullptr;
  }
  cued_.assign(1, rule->position);
  const Format* format = read_storm(line, 0);
  if (format != nullptr) {
    note_format(format);
  }
  return format;
}

void LogReader::note_format(const Format* format) {
  if (std::exchange(last_format_, format) != format) {
    formats_seen_.insert(format);
  }
}

bool LogReader::may_want(const Line& line) const {
  return context_.section_number != scanned_.section_number || is_near_start_or_use(line) ||
         rulebook_.is_cued(line.text);
}

void LogReader::enter_section(uint64_t line_number) {
  record_held();
  wrapped_.clear();
  storm_ = {};
  context_.section = scanned_.section;
  context_.section_number = scanned_.section_number;
  opening_ends_at_ = line_number + opening_lines;
  is_in_install_log_ = is_install_log(base_name(context_.source)) || is_install_log(context_.section);
}

// It quotes the kernel's messages of its day, which must make no boot and no fault of today's.
const Format* LogReader::read_install_line(const Line& line) {
  std::erase_if(cued_,
                [&](size_t position) { return !rulebook_.entries()[position].is_in(group::in_install_log); });
  if (cued_.empty()) {
    return nullptr;
  }
  current_->match(line, cued_, rulebook_, false);
  if (current_->matches().empty()) {
    return nullptr;
  }
  current_->record(hosts_.log_of(current_->message()));
  current_->clear();
  formats_seen_.insert(&install_log_format());
  return &install_log_format();
}

void LogReader::note_host_of_listing(const Line& line) {
  if (LogMessage message = read_log_message(line); message.is_host_sure) {
    record_held();
    hosts_.log_of(message).note_file();
  }
}

bool LogReader::is_near_start_or_use(const Line& line) const {
  return line.number <= opening_ends_at_ || line.number == last_taken_ + 1;
}

const Format* LogReader::read_wanted_line(const Line& line, bool may_go_on, bool is_in_listing) {
  if (const Format* format = read_storm(line, 0)) {
    return format;
  }
  const bool is_cued = !cued_.empty();
  current_->match(line, cued_, rulebook_, !is_in_listing);
  LogMessage& message = current_->message();
  if (may_go_on && !message.has_prefix) {
    if (const Format* format = read_wrapped(line)) {
      return format;
    }
  }
  const Rule* rule = current_->first_pattern();
  if (message.has_prefix || is_in_listing || (rule != nullptr && !rule->fallback)) {
    wrapped_.clear();
  }
  if (!is_in_listing) {
    wrapped_.add(line, is_cued || message.has_prefix || line.number <= opening_ends_at_);
  }
  if (current_->matches().empty()) {
    return is_in_listing ? nullptr : read_quiet_line(message);
  }
  record_held();
  std::swap(held_, current_);
  const bool is_taken = rule != nullptr || message.is_of_fabric_service || looks_like_kernel(message);
  return is_taken ? &log_format_of(message, rule) : nullptr;
}

bool LogReader::is_cued_for_storms() const {
  return std::ranges::any_of(cued_,
                             [&](size_t position) { return is_for_storms(rulebook_.entries()[position]); });
}

// These come by the million, so they are neither copied nor held, unless a site has a pattern for them.
const Format* LogReader::read_storm(const Line& line, uint64_t lines_above) {
  const auto rule_at = [&](size_t position) -> const Rule& { return rulebook_.entries()[position]; };
  if (!is_cued_for_storms() || (has_site_rules_ && std::ranges::any_of(cued_, &Rule::is_site, rule_at))) {
    return nullptr;
  }
  LogMessage message = storm_prefix_.read(line);
  if (lines_above == 0 || held_->message().line.number < line.number) {
    record_held();
  }
  for (const size_t position : cued_) {
    const Rule& rule = rule_at(position);
    if (!is_for_storms(rule) || !message.may_be_of(rule.log)) {
      continue;
    }
    LogState& log = hosts_.log_of(message);
    if (rule.log == LogKind::kernel) {
      log.boots().see(message);
    }
    if (reader_of(rule)({rule, message}, log)) {
      log.note_entry(rule);
      storm_.note_taken(rule, line);
      held_->clear();
      wrapped_.clear();
      return &log_format_of(message, &rule, lines_above);
    }
  }
  std::erase_if(cued_, [&](size_t position) { return is_for_storms(rule_at(position)); });
  return nullptr;
}

const Format* LogReader::read_wrapped(const Line& rest) {
  for (const WrappedLines::Joined& joined : wrapped_.joined_with(rest)) {
    const Line line{joined.text, joined.number};
    const uint64_t lines_above = rest.number - joined.number;
    rulebook_.find_cued(line.text, cued_);
    if (const Format* format = read_storm(line, lines_above)) {
      return format;
    }
    if (cued_.empty()) {
      continue;
    }
    joined_->match(line, cued_, rulebook_, true);
    const auto better = std::ranges::find_if(
        joined_->matches(), [&](const MatchedLine::Match& match) { return is_better_joined(match, joined); });
    if (better == joined_->matches().end()) {
      continue;
    }
    if (held_->message().line.number < line.number) {
      record_held();
    }
    wrapped_.start(line, rest.number);
    std::swap(held_, joined_);
    return &log_format_of(held_->message(), better->rule, lines_above);
  }
  return nullptr;
}

// A pattern with ".*" in it would join any two lines, so the join must show more than its parts do.
bool LogReader::is_better_joined(const MatchedLine::Match& match, const WrappedLines::Joined& joined) const {
  const Rule& rule = *match.rule;
  // A message that ends in a number would run on into a line that starts with an address.
  const bool runs_on =
      joined.is_inside_word && std::string_view(joined.text).substr(match.end).starts_with(':');
  if (rule.fallback || runs_on || match.start >= joined.first_seam || match.end <= joined.last_seam) {
    return false;
  }
  if (const MatchedLine::Match* alone = current_->find(rule)) {
    return rule.log == LogKind::service && alone->start == 0 && !contains(rule.pattern, ".*");
  }
  const MatchedLine::Match* held =
      held_->message().line.number == joined.number ? held_->find(rule) : nullptr;
  const bool ends_in_fixed_text = rule.log == LogKind::service && !contains(rule.pattern, ".*") &&
                                  !contains(rule.pattern, ".+") && !rule.is_site;
  return held == nullptr || match.captures.size() > held->captures.size() || ends_in_fixed_text;
}

// Such lines show that there is a log, whose it is and when its boots were. A kernel's are taken only until
// they have shown that it is more than a paste.
const Format* LogReader::read_quiet_line(LogMessage& message) {
  const bool is_kernel = looks_like_kernel(message);
  if (!is_kernel && !message.is_of_fabric_service && !message.is_host_sure) {
    return nullptr;
  }
  record_held();
  LogState& log = hosts_.log_of(message);
  if (message.is_of_fabric_service) {
    log.see_fabric_service(message, std::nullopt);
  } else if (is_kernel && log.boots().wants_more_lines()) {
    log.boots().see(message);
  } else {
    return nullptr;
  }
  return &log_format_of(message, nullptr);
}

void LogReader::record_held() {
  if (held_->matches().empty()) {
    return;
  }
  LogMessage& message = held_->message();
  LogState& log = hosts_.log_of(message);
  const Rule* rule = held_->first_pattern();
  if ((rule != nullptr && rule->log == LogKind::kernel) || looks_like_kernel(message)) {
    log.boots().see(message);
  }
  held_->record(log);
  held_->clear();
}

void LogReader::finish(std::set<std::string>& recognized) {
  record_held();
  hosts_.finish();
  for (const Format* format : formats_seen_) {
    recognized.emplace(format->name);
  }
}

}  // namespace topotriage
