#include "parsers/formats/job/job_recorder.h"

#include <algorithm>
#include <utility>

#include <boost/container_hash/hash.hpp>

#include "parsers/facts/text.h"
#include "parsers/rulebook/job_tier.h"

namespace topotriage {
namespace {

constexpr size_t printers_kept_whole = 64;

std::string_view job_capture(std::span<const Capture> captures, std::string_view name) {
  const auto found = std::ranges::find(captures, name, &Capture::name);
  return found == captures.end() ? std::string_view() : found->value;
}

uint64_t hash_of_labels(const JobLine& parts) {
  size_t hash = std::hash<std::string_view>()(parts.host);
  for (const std::optional<int> number : {parts.rank, parts.task, parts.local_rank}) {
    boost::hash_combine(hash, number.value_or(-1));
  }
  return hash;
}

// A launcher writes about a process, so its own labels must not pass for that process's.
JobLine subject_of_line(JobLine parts, std::span<const Capture> captures) {
  if (const std::string_view host = job_capture(captures, "host"); !host.empty() && host != parts.host) {
    parts = {.host = host, .when = parts.when};
  }
  if (const std::optional<int> rank = parse_integer(job_capture(captures, "rank"))) {
    parts.host = job_capture(captures, "host");
    parts.rank = rank;
    parts.task.reset();
  }
  if (const std::optional<int> local_rank = parse_integer(job_capture(captures, "local_rank"))) {
    parts.local_rank = local_rank;
  }
  if (const std::optional<int> task = parse_integer(job_capture(captures, "tasks"))) {
    parts.task = task;
  }
  if (!parts.rank && parts.is_task_a_rank) {
    parts.rank = parts.task;
  }
  return parts;
}

bool is_open_failure(const JobEvent& event) {
  return event.tier != JobTier::note && event.lines.rule->harmless.empty();
}

}  // namespace

JobRecorder::JobRecorder(const TextContext& context)
    : context_(context),
      rulebook_(context.facts.rulebook != nullptr ? *context.facts.rulebook : builtin_rulebook()),
      log_{.source = context.source} {}

void JobRecorder::record(Event event, const JobLine& parts, const Line& line,
                         std::span<const Capture> captures) {
  const Rule*& rule = entries_by_event_[event.name];
  if (rule == nullptr) {
    rule = rulebook_.find_event(event);
  }
  record(*rule, parts, line, captures);
}

void JobRecorder::record(const Rule& rule, const JobLine& parts, const Line& line,
                         std::span<const Capture> captures) {
  log_.entries_read.insert(rule.position);
  const JobLine subject = subject_of_line(parts, captures);
  OpenEvent* open = open_event(rule, subject, line, captures);
  if (open == nullptr) {
    return;
  }
  LogEvent& lines = open->event.lines;
  ++lines.count;
  lines.last.when = parts.when.local ? parts.when : lines.last.when;
  lines.last.evidence.line = line.number;
  lines.last.evidence.text = TextContext::excerpt(line);
  open->steps_before = log_.steps;
  if (is_open_failure(open->event)) {
    steps_before_last_failure_ = log_.steps;
    add_printer(*open, subject, line, captures);
  }
}

JobRecorder::OpenEvent* JobRecorder::open_event(const Rule& rule, const JobLine& parts, const Line& line,
                                                std::span<const Capture> captures) {
  constexpr size_t longest_detail = 200;
  key_ = std::to_string(rule.wording);
  const size_t variant_start = key_.size() + 1;
  key_.push_back(' ');
  for (const Capture& capture : captures) {
    if (capture.name == "variant") {
      key_.append(capture.value.substr(0, longest_detail)).push_back(' ');
    }
  }
  for (const std::string_view name : rule.distinct) {
    key_.append(" ").append(job_capture(captures, name).substr(0, longest_detail));
  }
  if (const auto known = open_.find(key_); known != open_.end()) {
    return &known->second;
  }
  if (const Limit& limit = context_.facts.limits.events; open_.size() + survived_.size() >= limit.value) {
    context_.facts.add_error(limit.exceeded_in(context_.source));
    return nullptr;
  }
  const Origin origin{HostName(parts.host), parts.rank, parts.when, evidence(line)};
  OpenEvent& open = open_[key_];
  open.event = {.lines = {.kind = rule.event,
                          .rule = &rule,
                          .device = parse_address(job_capture(captures, "device")),
                          .code = parse_integer(job_capture(captures, "number")),
                          .variant = std::string(trim(std::string_view(key_).substr(variant_start))),
                          .section = context_.section,
                          .first = origin,
                          .last = origin},
                .tier = job_tier_of(rule)};
  for (const Capture& capture : captures) {
    if (!capture.value.empty()) {
      open.event.lines.details.try_emplace(std::string(capture.name),
                                           capture.value.substr(0, longest_detail));
    }
  }
  failures_open_ += is_open_failure(open.event) ? 1 : 0;
  return &open;
}

void JobRecorder::add_printer(OpenEvent& open, const JobLine& parts, const Line& line,
                              std::span<const Capture> captures) {
  const std::string_view peer = job_capture(captures, "peer");
  const std::optional<int> group_rank = parse_integer(job_capture(captures, "group_rank"));
  size_t hash = hash_of_labels(parts);
  boost::hash_combine(hash, std::hash<std::string_view>()(peer));
  boost::hash_combine(hash, group_rank.value_or(-1));
  boost::hash_combine(hash, parts.cuda_device.value_or(-1));
  boost::hash_combine(hash, parts.process.value_or(-1));
  std::vector<Printer>& printers = open.event.printers;
  if (const auto known = open.positions.find(hash); known != open.positions.end()) {
    ++printers[known->second].lines;
    return;
  }
  if (!has_room_for(printers.size())) {
    return;
  }
  open.positions.emplace(hash, printers.size());
  const std::optional<JobTier> tier = open.event.tier;
  const bool is_one_of_crowd =
      printers.size() >= printers_kept_whole &&
      (tier == JobTier::waiting || tier == JobTier::vague || tier == JobTier::teardown);
  printers.push_back({.host = HostName(parts.host),
                      .rank = parts.rank,
                      .local_rank = parts.local_rank,
                      .task = parts.task,
                      .group_rank = group_rank,
                      .cuda_device = parts.cuda_device,
                      .process = parts.process,
                      .peer = HostName(peer),
                      .when = parts.when,
                      .line = line.number,
                      .text = std::string(is_one_of_crowd ? "" : TextContext::excerpt(line))});
}

NcclHost& JobRecorder::host(std::string_view name) {
  if (const auto known = hosts_.find(name); known != hosts_.end()) {
    return *known->second;
  }
  if (!has_room_for(hosts_.size())) {
    return log_.hosts[""];
  }
  return *hosts_.emplace(name, &log_.hosts[HostName(name)]).first->second;
}

bool JobRecorder::is_repeat(std::string_view host, uint64_t fact) {
  constexpr int slot_bits = 15;
  constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  constexpr uint64_t lines_of_a_paste = 1000;
  if (++facts_offered_ < lines_of_a_paste) {
    return false;
  }
  recent_facts_.resize(size_t{1} << slot_bits);
  const uint64_t hash = (std::hash<std::string_view>()(host) ^ (fact * golden_ratio)) * golden_ratio;
  return std::exchange(recent_facts_[hash >> (64 - slot_bits)], hash) == hash;
}

void JobRecorder::see_labels(const JobLine& parts) {
  const bool has_host = !parts.host.empty();
  if (!(has_host && (parts.rank || parts.task)) && !(parts.rank && parts.task)) {
    return;
  }
  const auto rank = static_cast<uint32_t>(parts.rank.value_or(-1));
  if (is_repeat(parts.host, (uint64_t{rank} << 32) | static_cast<uint32_t>(parts.task.value_or(-1)))) {
    return;
  }
  if (has_host && parts.rank && has_room_for(log_.rank_hosts.size())) {
    log_.rank_hosts[*parts.rank] = parts.host;
  }
  if (has_host && parts.task && has_room_for(log_.task_hosts.size())) {
    log_.task_hosts[*parts.task] = parts.host;
  }
  if (parts.rank && parts.task && has_room_for(log_.rank_tasks.size())) {
    log_.rank_tasks[*parts.rank] = *parts.task;
  }
}

void JobRecorder::see_step(const JobLine& parts, const Line& line) {
  // Where ranks' files were joined end to end, the next rank's steps are no sign that the job went on.
  const uint64_t printer =
      hash_of_labels({.rank = parts.rank, .local_rank = parts.local_rank, .task = parts.task});
  if (failures_open_ > 0 && printer_of_steps_.value_or(printer) != printer) {
    return;
  }
  printer_of_steps_ = printer;
  ++log_.steps;
  Origin& last =
      log_.last_step ? *log_.last_step : log_.last_step.emplace(Origin{.evidence = evidence(line)});
  last.when = parts.when;
  last.evidence.line = line.number;
  last.evidence.text = TextContext::excerpt(line);
  if (failures_open_ > 0) {
    close_survived(parts.when, false);
  }
}

// Standard output is buffered, so some steps that came before a fatal error are printed after it.
bool JobRecorder::is_survived(const OpenEvent& open, const Moment& step_time, bool is_end_of_log) const {
  constexpr uint64_t few_steps = 2;
  constexpr uint64_t more_than_a_buffer = 20;
  constexpr uint64_t more_than_any_buffer = 200;
  constexpr double more_than_skew = 60;
  const uint64_t steps = log_.steps - open.steps_before;
  if (!is_open_failure(open.event) || steps == 0) {
    return false;
  }
  if (const auto seconds = wall_seconds_between(open.event.lines.last.when, step_time)) {
    if (*seconds < 0 || *seconds > more_than_skew) {
      return *seconds > 0;
    }
  }
  if (has_ended_) {
    return steps >= (has_started_since_end_ ? few_steps : more_than_any_buffer);
  }
  if (is_end_of_log && log_.steps > steps_before_last_failure_) {
    return true;
  }
  const bool is_mild = open.event.lines.rule->severity != Severity::error;
  return steps >= (is_mild ? few_steps : more_than_a_buffer);
}

void JobRecorder::close_survived(const Moment& step_time, bool is_end_of_log) {
  for (auto open = open_.begin(); open != open_.end();) {
    if (is_survived(open->second, step_time, is_end_of_log)) {
      close(open->first, std::move(open->second.event));
      open = open_.erase(open);
    } else {
      ++open;
    }
  }
  if (failures_open_ == 0 && std::exchange(has_ended_, false)) {
    ++log_.restarts;
  }
}

void JobRecorder::see_restart() {
  if (failures_open_ == 0) {
    return;
  }
  for (auto& [key, open] : open_) {
    if (is_open_failure(open.event)) {
      close(key, std::move(open.event));
    }
  }
  std::erase_if(open_, [](const auto& open) { return is_open_failure(open.second.event); });
  has_ended_ = false;
  ++log_.restarts;
}

void JobRecorder::close(const std::string& key, JobEvent event) {
  --failures_open_;
  event.is_survived = true;
  // The counters of a timeout differ each time, and no longer matter.
  const std::string lasting_key = event.tier == JobTier::waiting ? std::string(before(key, " ")) : key;
  std::vector<Printer> printers = std::exchange(event.printers, {});
  const auto [known, is_new] = survived_.try_emplace(lasting_key, event);
  JobEvent& all = known->second;
  if (!is_new) {
    all.lines.count += event.lines.count;
    all.lines.last = event.lines.last;
  }
  printers.resize(std::min(printers.size(), printers_kept_whole - all.printers.size()));
  std::ranges::move(printers, std::back_inserter(all.printers));
}

JobLog JobRecorder::finish() {
  close_survived(log_.last_step ? log_.last_step->when : Moment{}, true);
  for (auto& [key, event] : survived_) {
    log_.events.push_back(std::move(event));
  }
  for (auto& [key, open] : open_) {
    log_.events.push_back(std::move(open.event));
  }
  std::ranges::sort(log_.events, {}, [](const JobEvent& event) {
    return std::tie(event.lines.first.evidence.line, event.lines.rule->position, event.lines.variant);
  });
  return std::move(log_);
}

}  // namespace topotriage
