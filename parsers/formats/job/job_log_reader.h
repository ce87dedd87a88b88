#pragma once

#include <set>
#include <string>
#include <vector>

#include "parsers/formats/format.h"
#include "parsers/formats/job/job_recorder.h"
#include "parsers/formats/job/launcher_reports.h"

namespace topotriage {

const Format& job_log_format();

// The log engine's reader of a job's output, one for each file. All hosts and ranks of the file fold into one
// JobLog, so that thousands of them need neither parsers nor a machine each.
class JobLogReader {
 public:
  enum class Use {
    none,
    shared,  // it matters to the job, and a machine's log may want it too
    taken,
  };

  explicit JobLogReader(const TextContext& context) : context_(context), job_(context) {}

  // Whether the file has shown a sign of a job. Until then only cued lines and the first few need be offered.
  bool is_watching() const { return is_watching_; }

  // A shortcut for a line as the file has it: nearly all of a long job log has a prefix that rules out any
  // other format. Nothing if the line must go the usual way; else whether it was of use.
  std::optional<bool> read_if_own(const Line& raw);

  // `cued` are positions in the rulebook. `host` is that of a pdsh prefix.
  Use read(const Line& line, const std::vector<size_t>& cued, std::string_view host, bool is_stamped);

  // For the listings that are about a job.
  JobRecorder& recorder() { return job_; }

  // Adds the log to the facts, if the file was a job's.
  void finish(std::set<std::string>& recognized);

 private:
  struct Match {
    const Rule* rule = nullptr;
    size_t start = 0;  // in the text after the prefixes
    std::vector<Capture> captures;
  };

  Use read_parts(const JobLine& parts, const Line& line, const std::vector<size_t>& cued);
  void find_matches(const JobLine& parts, const std::vector<size_t>& cued);
  bool try_entry(const Rule& rule, const JobLine& parts, Match& match) const;
  bool is_dropped(const Match& match) const;
  Use record_matches(const JobLine& parts, const Line& line);
  void record_match(Match& match, const JobLine& parts, const Line& line);
  Use read_wrapped(const Line& rest);
  Use read_uncued(const JobLine& parts, const Line& line);
  bool read_exception(const JobLine& parts, const Line& line);

  const TextContext& context_;
  JobRecorder job_;
  TorchrunSummary torchrun_;
  std::vector<size_t> cued_;
  std::vector<Match> matches_;  // the first `match_count_` count; the rest keep their memory
  size_t match_count_ = 0;

  std::string unknown_warning_;  // which the next line may complete
  uint64_t unknown_warning_line_ = 0;
  bool is_watching_ = false;
  bool is_next_exception_ignored_ = false;
  bool is_in_system_log_ = false;  // the line being read
  bool is_all_from_system_log_ = true;
};

}  // namespace topotriage
