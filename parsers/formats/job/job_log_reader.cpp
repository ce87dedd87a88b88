#include "parsers/formats/job/job_log_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/job/job_redaction.h"
#include "parsers/formats/job/nccl_info.h"
#include "parsers/formats/job/program_lines.h"
#include "parsers/formats/job/watchdog_line.h"
#include "parsers/formats/log/log_message.h"
#include "parsers/rulebook/job_tier.h"
#include "parsers/rulebook/prose_guard.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool may_be_line_of_job(const Rule& rule) {
  return (rule.log == LogKind::job || rule.log == LogKind::any) && rule.reader.empty();
}

// Every line at this level has it, so the search for cues leaves it out.
std::string_view after_nccl_info(const JobLine& parts) {
  return parts.nccl_level == NcclLevel::info ? parts.text.substr(parts.text.front() == 'N' ? 10 : 5)
                                             : parts.text;
}

// Most of a long log lists channels, and says again what way a host sends. A line this short has no other
// written into it, so it need not even be taken apart.
bool is_repeated_channel_line(std::string_view text, JobRecorder& job) {
  constexpr size_t longest_message = 80;
  const size_t message =
      text.find("NCCL INFO Channel ", text.size() - std::min(text.size(), longest_message));
  if (message == std::string_view::npos) {
    return false;
  }
  const std::string_view up_to_process = text.substr(0, text.rfind(':', message));
  const std::string_view up_to_host = up_to_process.substr(0, up_to_process.rfind(':'));
  const std::string_view way = text.substr(std::min(text.find('v', message), text.size()));
  return job.is_repeat(up_to_host, std::hash<std::string_view>()(way));
}

// Ranks write into each other's lines, and a progress bar ends with no newline.
JobLine writer_of_text_at(size_t position, const JobLine& parts) {
  const size_t start = start_of_spliced_line(parts.text, position);
  if (start == 0) {
    return parts;
  }
  JobLine writer = split_job_prefix(parts.text.substr(start));
  writer.task = parts.task;  // srun labels whole lines of one task
  return writer;
}

}  // namespace

const Format& job_log_format() {
  static const Format format{
      .name = "job log", .is_of_job = true, .for_redact = {.without_unused = without_job_secrets}};
  return format;
}

std::optional<bool> JobLogReader::read_if_own(const Line& raw) {
  if (is_repeated_channel_line(raw.text, job_)) {
    return false;
  }
  const JobLine parts = split_job_prefix(raw.text);
  if (!parts.is_from_library && !parts.text.starts_with("frame #")) {
    return std::nullopt;
  }
  if (TimeWindow& window = context_.facts.window; window.is_set() && window.excludes(parts.when)) {
    ++window.lines_left_out;
    return false;
  }
  job_.rulebook().find_cued(after_nccl_info(parts), cued_);
  is_in_system_log_ = false;
  is_all_from_system_log_ = false;
  const Use use = read_parts(parts, raw, cued_);
  const auto is_for_machine = [&](size_t position) {
    const Rule& rule = job_.rulebook().entries()[position];
    return rule.log != LogKind::kernel && !rule.fallback && !may_be_line_of_job(rule);
  };
  if (use == Use::none && std::ranges::any_of(cued_, is_for_machine)) {
    return std::nullopt;
  }
  return use != Use::none;
}

JobLogReader::Use JobLogReader::read(const Line& line, const std::vector<size_t>& cued, std::string_view host,
                                     bool is_stamped) {
  const LogMessage logged = is_stamped ? read_log_message(line) : LogMessage{.may_be_program = true};
  // A node's own log tells of every job that ever ran on it.
  if (!logged.may_be_program || logged.is_of_fabric_service || logged.tag.starts_with("slurm") ||
      (logged.is_host_sure && cued.empty())) {
    return Use::none;
  }
  JobLine parts = split_job_prefix(logged.is_host_sure ? logged.text : line.text);
  if (TimeWindow& window = context_.facts.window; window.is_set() && window.excludes(parts.when)) {
    ++window.lines_left_out;
    return Use::taken;
  }
  if (logged.is_host_sure) {
    parts.when = logged.when;
  }
  if (parts.host.empty()) {
    take_host_label(logged.is_host_sure ? logged.host : host, parts);
  }
  parts.task = parts.task ? parts.task : line.task;
  parts.is_from_library |=
      parts.text.starts_with("Test CUDA failure") || parts.text.starts_with("Test NCCL failure");
  is_in_system_log_ = logged.is_host_sure;
  const Use use = read_parts(parts, line, cued);
  is_all_from_system_log_ &= is_in_system_log_ || use == Use::none;
  is_watching_ &= !is_all_from_system_log_;
  return is_in_system_log_ ? std::min(use, Use::shared) : use;
}

JobLogReader::Use JobLogReader::read_parts(const JobLine& parts, const Line& line,
                                           const std::vector<size_t>& cued) {
  if (parts.is_from_library) {
    is_watching_ = true;
    job_.log().is_output = true;
  }
  job_.see_labels(parts);
  const bool is_info_of_use =
      parts.nccl_level == NcclLevel::info && read_nccl_info(after_nccl_info(parts), parts, line, job_);
  const Use use_so_far = is_info_of_use ? Use::taken : Use::none;
  if (cued.empty() && parts.nccl_level == NcclLevel::info) {
    return use_so_far;
  }
  if (!parts.has_prefix && line.number == unknown_warning_line_ + 1 && read_wrapped(line) != Use::none) {
    return Use::taken;
  }
  find_matches(parts, cued);
  const bool is_known = std::ranges::any_of(std::span(matches_).first(match_count_), [](const Match& match) {
    const Rule& rule = *match.rule;
    return !rule.fallback && !rule.is_in(group::job_detail);
  });
  if (is_known) {
    return record_matches(parts, line);
  }
  if (parts.nccl_level == NcclLevel::warn ||
      (parts.when.local && contains(parts.text.substr(0, 64), "Rank "))) {
    unknown_warning_.assign(line.text);
    unknown_warning_line_ = line.number;
  }
  if (const Use use = read_uncued(parts, line); use != Use::none) {
    return use;
  }
  return std::max(use_so_far, record_matches(parts, line));
}

void JobLogReader::find_matches(const JobLine& parts, const std::vector<size_t>& cued) {
  match_count_ = 0;
  for (const bool are_fallbacks : {false, true}) {
    for (const size_t position : cued) {
      const Rule& rule = job_.rulebook().entries()[position];
      if (rule.fallback != are_fallbacks || !may_be_line_of_job(rule) ||
          (rule.fallback && rule.is_in(group::job_unsure) && !job_.log().is_output)) {
        continue;
      }
      matches_.resize(std::max(matches_.size(), match_count_ + 1));
      match_count_ += try_entry(rule, parts, matches_[match_count_]) ? 1 : 0;
    }
    if (match_count_ > 0) {
      return;
    }
  }
}

bool JobLogReader::try_entry(const Rule& rule, const JobLine& parts, Match& match) const {
  match.rule = &rule;
  if (rule.pattern == rule.cues.front()) {  // as for the lines that every rank prints
    match.start = parts.text.find(rule.pattern);
    match.captures.clear();
  } else {
    const auto whole = job_.rulebook().pattern_of(rule).find_named(parts.text, match.captures);
    match.start = whole ? static_cast<size_t>(whole->data() - parts.text.data()) : std::string_view::npos;
  }
  return match.start != std::string_view::npos &&
         (!needs_prose_guard(rule) || is_message_start(parts.text.substr(0, match.start)));
}

bool JobLogReader::is_dropped(const Match& match) const {
  const Rule& rule = *match.rule;
  return std::ranges::any_of(std::span(matches_).first(match_count_), [&](const Match& other) {
    const bool is_better_fallback =
        rule.fallback && std::pair(other.rule->gravity, &other) < std::pair(rule.gravity, &match);
    const bool is_same_wording = other.rule->wording == rule.wording && &other < &match;
    return is_better_fallback || is_same_wording ||
           (&other != &match && std::ranges::any_of(other.rule->overrides, [&](std::string_view name) {
             return name == rule.event.name || name == rule.code.name;
           }));
  });
}

JobLogReader::Use JobLogReader::record_matches(const JobLine& parts, const Line& line) {
  // A line that says nothing of its writer stays with its machine's log, in order among that log's others.
  const bool is_labelled = job_.log().is_output && (parts.task || parts.local_rank || !parts.host.empty());
  const bool names_writer = !is_in_system_log_ && (parts.is_from_library || is_labelled);
  Use use = Use::none;
  bool is_for_machine = false;
  for (Match& match : std::span(matches_).first(match_count_)) {
    if (is_dropped(match)) {
      continue;
    }
    if (!names_writer && !job_tier_of(*match.rule)) {
      is_for_machine = true;
      continue;
    }
    record_match(match, parts, line);
    use = Use::taken;
  }
  return use == Use::taken && (is_for_machine || !job_.log().is_output) ? Use::shared : use;
}

void JobLogReader::record_match(Match& match, const JobLine& parts, const Line& line) {
  const Rule& rule = *match.rule;
  JobLine writer = writer_of_text_at(match.start, parts);
  if (rule.is_in(group::job_watchdog)) {
    capture_watchdog_fields(writer, match.captures);
  }
  const auto captured = [&](std::string_view name) {
    const auto found = std::ranges::find(match.captures, name, &Capture::name);
    return found == match.captures.end() ? std::string_view() : found->value;
  };
  if (!captured("tasks").empty()) {
    place_srun_tasks(captured("host"), captured("tasks"), job_);
  }
  if (rule.is_in(group::job_end)) {
    job_.see_end();
    writer = {.when = writer.when};  // the launcher, which need not be where the fault is
  }
  if (std::string_view stamp = captured("time"); !stamp.empty()) {
    writer.when = split_job_prefix(stamp).when;
  }
  if (rule.event == event::nccl_info) {
    read_nccl_info(after(parts.text.substr(match.start), "INFO "), writer, line, job_);
  } else if (rule.event == event::job_restarting) {
    job_.see_restart();
  } else if (rule.event == event::job_starting) {
    job_.see_start();
  }
  is_next_exception_ignored_ |= rule.event == event::exception_ignored;
  is_watching_ = true;
  job_.log().is_output |= job_tier_of(rule) && !rule.is_in(group::job_unsure);
  if (rule.event == event::rank_ended) {
    job_.log().entries_read.insert(rule.position);
    job_.record(event_of_exit_status(captured("status")), writer, line, match.captures);
  } else {
    job_.record(rule, writer, line, match.captures);
  }
}

// A terminal breaks a long line anywhere, also inside the words that tell what it is.
JobLogReader::Use JobLogReader::read_wrapped(const Line& rest) {
  std::vector<size_t> cued;
  for (const std::string_view gap : {"", " "}) {
    const std::string text = unknown_warning_ + std::string(gap) + std::string(trim_left(rest.text));
    const JobLine parts = split_job_prefix(text);
    job_.rulebook().find_cued(parts.text, cued);
    find_matches(parts, cued);
    const size_t seam = parts.text.size() - std::min(parts.text.size(), trim_left(rest.text).size());
    if (match_count_ > 0 && !matches_.front().rule->fallback && matches_.front().start < seam) {
      return record_matches(parts, {text, unknown_warning_line_});
    }
  }
  return Use::none;
}

JobLogReader::Use JobLogReader::read_uncued(const JobLine& parts, const Line& line) {
  if (parts.nccl_level != NcclLevel::none || parts.text.starts_with("frame #")) {
    return Use::none;
  }
  JobLog& log = job_.log();
  if (!log.is_output && is_frame_of_distributed_job(parts.text)) {
    log.is_output = true;
    is_watching_ = true;
    return Use::taken;
  }
  if ((is_watching_ && read_exception(parts, line)) || torchrun_.read(parts, line, job_)) {
    is_watching_ |= log.is_output;
    return log.is_output ? Use::taken : Use::shared;
  }
  if (!is_training_step(parts.text)) {
    return Use::none;
  }
  constexpr uint64_t steps_of_a_job = 3;
  job_.see_step(parts, line);
  is_watching_ = true;
  log.is_output |= log.steps >= steps_of_a_job && contains(parts.text, "oss");
  return Use::shared;
}

bool JobLogReader::read_exception(const JobLine& parts, const Line& line) {
  const std::optional<std::string_view> type = python_exception_type(parts.text);
  if (!type) {
    return false;
  }
  if (!std::exchange(is_next_exception_ignored_, false)) {
    job_.record(event::python_exception, parts, line,
                std::array{Capture{"variant", *type}, Capture{"exception", parts.text}});
  }
  return true;
}

void JobLogReader::finish(std::set<std::string>& recognized) {
  JobLog log = job_.finish();
  if (is_all_from_system_log_ && recognized.contains("kernel log")) {
    log.is_output = false;
  }
  if (log.is_output) {
    recognized.emplace(job_log_format().name);
  } else {
    log.events.clear();
  }
  if (log.is_output || !log.entries_read.empty() || !log.slurm_records.empty() ||
      !log.drained_nodes.empty()) {
    context_.facts.jobs.push_back(std::move(log));
  }
}

}  // namespace topotriage
