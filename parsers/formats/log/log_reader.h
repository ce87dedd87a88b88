#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "parsers/formats/format.h"
#include "parsers/formats/log/host_logs.h"
#include "parsers/formats/log/matched_line.h"
#include "parsers/formats/log/prefix_memory.h"
#include "parsers/formats/log/storm_memory.h"
#include "parsers/formats/log/wrapped_lines.h"

namespace topotriage {

// The one log engine: it tries the rulebook on each line of one file. A line with no cue costs only the
// search.
class LogReader {
 public:
  explicit LogReader(TextContext& context);

  // The kind of log that the line belongs to; null if it is of no use. A line that a listing took is tried
  // too, but is neither part of a wrapped message nor an unknown error. `builtin_cues` are those that the
  // line holds.
  const Format* read(const Line& line, const std::vector<size_t>& builtin_cues, bool is_stamped,
                     bool is_in_listing);

  // A short cut for a stamped line in a storm, to try before its cues are searched. Null if it is no such
  // line.
  const Format* read_if_storm_goes_on(const Line& line);

  // Whether it is worth unpacking a line that holds a log line.
  bool may_want(const Line& line) const;

  // Records what is still held, and adds the names of the logs that were seen.
  void finish(std::set<std::string>& recognized);

 private:
  static constexpr uint64_t opening_lines = 200;

  void find_cued_entries(const Line& line, const std::vector<size_t>& builtin_cues);
  void enter_section(uint64_t line_number);
  void note_host_of_listing(const Line& line);
  const Format* read_install_line(const Line& line);
  bool is_near_start_or_use(const Line& line) const;
  const Format* read_for_host(const Line& line, bool is_stamped, bool is_in_listing);
  const Format* read_wanted_line(const Line& line, bool may_go_on, bool is_in_listing);
  void note_format(const Format* format);
  bool is_cued_for_storms() const;
  const Format* read_storm(const Line& line, uint64_t lines_above);
  const Format* read_wrapped(const Line& rest);
  bool is_better_joined(const MatchedLine::Match& match, const WrappedLines::Joined& joined) const;
  const Format* read_quiet_line(LogMessage& message);
  void record_held();

  const TextContext& scanned_;
  TextContext context_;  // still in the held line's section when the scanner has left it
  const Rulebook& rulebook_;
  const bool has_site_rules_;
  HostLogs hosts_;
  bool is_in_install_log_;
  WrappedLines wrapped_;
  StormMemory storm_;
  PrefixMemory storm_prefix_;
  std::unique_ptr<MatchedLine> held_ = std::make_unique<MatchedLine>();
  std::unique_ptr<MatchedLine> current_ = std::make_unique<MatchedLine>();
  std::unique_ptr<MatchedLine> joined_ = std::make_unique<MatchedLine>();
  std::vector<size_t> cued_;
  uint64_t opening_ends_at_ = opening_lines;
  uint64_t last_taken_ = 0;
  std::set<const Format*> formats_seen_;
  const Format* last_format_ = nullptr;
};

}  // namespace topotriage
