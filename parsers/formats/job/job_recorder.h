#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "parsers/facts/job_facts.h"
#include "parsers/formats/job/job_prefix.h"
#include "parsers/formats/text_parser.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// Folds what one file says of a job while it streams. Of an error that the job got past it keeps only a few
// printers, so that memory grows with the ranks and not with the log's length.
class JobRecorder {
 public:
  explicit JobRecorder(const TextContext& context);

  const Rulebook& rulebook() const { return rulebook_; }
  JobLog& log() { return log_; }
  Evidence evidence(const Line& line) const { return context_.evidence(line); }
  bool has_room_for(size_t size) const { return context_.facts.has_room_for_record(size, context_.source); }

  // Counts the line. The captures `host`, `rank`, `local_rank`, `group_rank` and `peer` say whom it is about,
  // in place of its prefix; `variant` and the entry's `distinct` ones tell events apart.
  void record(const Rule& rule, const JobLine& parts, const Line& line, std::span<const Capture> captures);
  void record(Event event, const JobLine& parts, const Line& line, std::span<const Capture> captures);

  NcclHost& host(std::string_view name);

  // Whether a line has just said this of this host. Lookups in the log's maps would cost more than the rest
  // of a line's reading, and most lines repeat what is known. It may forget.
  bool is_repeat(std::string_view host, uint64_t fact);

  // Learns from a line that has two of host, rank and task.
  void see_labels(const JobLine& parts);

  void see_step(const JobLine& parts, const Line& line);

  // The scheduler or the launcher has said that the job is over.
  void see_end() {
    has_ended_ = true;
    has_started_since_end_ = false;
  }

  // A process has started, as in a new attempt. Only steps after it prove that.
  void see_start() { has_started_since_end_ = has_ended_; }

  bool is_after_failure() const { return failures_open_ > 0 || log_.restarts > 0; }

  // All errors so far were an earlier attempt's.
  void see_restart();

  // The log, after its last line.
  JobLog finish();

 private:
  struct OpenEvent {
    JobEvent event;
    std::unordered_map<uint64_t, size_t> positions;  // of its printers, by a hash of who each is
    uint64_t steps_before = 0;                       // its last line
  };
  struct NameHash {
    using is_transparent = void;
    size_t operator()(std::string_view name) const { return std::hash<std::string_view>()(name); }
  };

  OpenEvent* open_event(const Rule& rule, const JobLine& parts, const Line& line,
                        std::span<const Capture> captures);
  void add_printer(OpenEvent& open, const JobLine& parts, const Line& line,
                   std::span<const Capture> captures);
  bool is_survived(const OpenEvent& open, const Moment& step_time, bool is_end_of_log) const;
  void close_survived(const Moment& step_time, bool is_end_of_log);
  void close(const std::string& key, JobEvent event);

  const TextContext& context_;
  const Rulebook& rulebook_;
  JobLog log_;
  std::unordered_map<std::string, OpenEvent> open_;
  std::map<std::string, JobEvent> survived_;
  std::unordered_map<std::string_view, const Rule*> entries_by_event_;
  std::unordered_map<std::string, NcclHost*, NameHash, std::equal_to<>> hosts_;
  std::string key_;
  size_t failures_open_ = 0;
  bool has_ended_ = false;
  bool has_started_since_end_ = false;
  uint64_t steps_before_last_failure_ = 0;
  uint64_t facts_offered_ = 0;
  std::vector<uint64_t> recent_facts_;  // hashes, each in the slot that it names
  std::optional<uint64_t> printer_of_steps_;
};

}  // namespace topotriage
