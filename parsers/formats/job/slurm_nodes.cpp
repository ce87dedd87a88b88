// What scontrol shows of a job or a node, and the nodes that `sinfo -R` lists as out of service.
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/job/job_log_reader.h"
#include "parsers/formats/job/job_redaction.h"
#include "parsers/formats/log/time_stamp.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view scontrol_sample = R"(NodeName=gpu07 Arch=x86_64
   State=IDLE+DRAIN ThreadsPerCore=2
   Reason=Kill task failed [root@2026-03-02T03:20:00]
)";

constexpr std::string_view sinfo_reasons_sample =
    R"(REASON               USER      TIMESTAMP           NODELIST
Not responding       slurm     2026-03-02T03:20:00 gpu[07,12]
)";

std::string_view scontrol_value(std::string_view text, std::string_view key) {
  for (const std::string_view word : split_words(text)) {
    if (before(word, "=") == key && after(word, "=") != "(null)") {
      return after(word, "=");
    }
  }
  return {};
}

Moment slurm_time(std::string_view text) {
  Moment when;
  consume_iso_time(text, when);
  return when;
}

void add_drained_nodes(DrainedNodes nodes, JobRecorder& job) {
  if (std::vector<DrainedNodes>& all = job.log().drained_nodes; job.has_room_for(all.size())) {
    all.push_back(std::move(nodes));
  }
}

class ScontrolParser final : public TextParser {
 public:
  explicit ScontrolParser(TextContext& context) : job_(context.job->recorder()) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    const bool is_first = text.starts_with("JobId=") || text.starts_with("NodeName=");
    if (is_first) {
      job_id_ = scontrol_value(text, "JobId");
      node_ = scontrol_value(text, "NodeName");
      record_.reset();
    }

    const bool is_of_use = job_id_.empty() ? read_node(text, line) : read_job(text, line);
    return is_of_use || (is_first && (contains(text, " JobName=") || contains(text, " Arch=")));
  }

 private:
  bool read_job(std::string_view text, const Line& line) {
    std::vector<SlurmRecord>& records = job_.log().slurm_records;
    const std::string_view state = scontrol_value(text, "JobState");
    if (!state.empty() && job_.has_room_for(records.size())) {
      record_ = records.size();
      records.push_back({.job = job_id_, .state = std::string(state), .evidence = job_.evidence(line)});
    }
    if (!record_) {
      return false;
    }
    SlurmRecord& record = records[*record_];
    bool is_of_use = !state.empty();
    for (const auto& [key, field] :
         {std::pair("ExitCode", &record.exit_code), std::pair("NodeList", &record.nodes),
          std::pair("FailedNode", &record.failed_node)}) {
      if (const std::string_view value = scontrol_value(text, key); !value.empty()) {
        *field = value;
        is_of_use = true;
      }
    }
    if (const std::string_view end = scontrol_value(text, "EndTime"); !end.empty()) {
      record.end = slurm_time(end);
      is_of_use = true;
    }
    return is_of_use;
  }

  // "Reason=Kill task failed [root@2026-03-02T03:20:00]"; only a node that is out of service has one.
  bool read_node(std::string_view text, const Line& line) {
    const std::string_view reason =
        text.starts_with("Reason=") ? after(text, "Reason=") : after(text, " Reason=");
    if (node_.empty() || reason.empty() || reason == "(null)") {
      return false;
    }
    add_drained_nodes({.nodes = node_,
                       .reason = std::string(reason.substr(0, reason.rfind(" ["))),
                       .since = slurm_time(reason.substr(reason.rfind('@') + 1)),
                       .evidence = job_.evidence(line)},
                      job_);
    return true;
  }

  JobRecorder& job_;
  std::string job_id_;
  std::string node_;
  std::optional<size_t> record_;
};

class SinfoReasonsParser final : public TextParser {
 public:
  explicit SinfoReasonsParser(TextContext& context) : job_(context.job->recorder()) {}

  bool read(const Line& line) override {
    static const Pattern row(
        R"(^\s*(\S.*?)\s+\S+\s+(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|Unknown)\s+(?:[a-z*~#$@+]+\s+)?([A-Za-z][\w.,\[\]-]*)$)");
    if (trim_left(line.text).starts_with("REASON ")) {
      return contains(line.text, "NODELIST");
    }
    const std::optional<Captures> found = row.find(line.text);
    if (found) {
      add_drained_nodes(
          {std::string((*found)[3]), std::string((*found)[1]), slurm_time((*found)[2]), job_.evidence(line)},
          job_);
    }
    return found.has_value();
  }

 private:
  JobRecorder& job_;
};

}  // namespace

Format scontrol_format() {
  return {.name = "scontrol",
          .is_of_job = true,
          .sample = scontrol_sample,
          .by_text = make_text_parser<ScontrolParser>,
          .opening = {.starts = {"JobId=", "NodeName="}},
          .for_redact = {.without_unused = without_slurm_owners}};
}

Format sinfo_reasons_format() {
  return {.name = "sinfo -R",
          .is_of_job = true,
          .sample = sinfo_reasons_sample,
          .by_text = make_text_parser<SinfoReasonsParser>,
          .opening = {.starts = {"REASON ", "Kill task failed", "gres/gpu count", "Low RealMemory",
                                 "Not responding"}},
          .for_redact = {.without_unused = without_slurm_owners}};
}

}  // namespace topotriage
