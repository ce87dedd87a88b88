// The report of ncclras, as text or as JSON.
#include <array>
#include <limits>
#include <string>
#include <vector>

#include "parsers/facts/text.h"
#include "parsers/formats/job/job_log_reader.h"
#include "parsers/rulebook/pattern.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

constexpr std::string_view nccl_ras_sample = R"(Communicators... (2.01s)
Errors
======
INCOMPLETE
  Missing communicator data from 1 job process
  Process 5120 on node 10.0.4.17 managing GPU 2
)";

class NcclRasParser final : public TextParser {
 public:
  explicit NcclRasParser(TextContext& context) : job_(context.job->recorder()) {}

  bool read(const Line& line) override {
    if (!read_text(trim(line.text), line) && !read_json(line)) {
      return false;
    }
    job_.log().is_output = true;
    return true;
  }

  void finish() override { record_mismatch(); }

 private:
  // The counts of one communicator, and the ranks that are listed under the lowest.
  struct Mismatch {
    std::string counts;
    uint64_t lowest = std::numeric_limits<uint64_t>::max();
    bool is_under_lowest = false;
    std::string hosts;
    std::string ranks;
    std::string text;
    uint64_t line = 0;
  };

  bool read_text(std::string_view text, const Line& line) {
    static const Pattern processes(R"(^Process(?:es)? [\d,]+ on node (\S+)(?: managing GPUs? (\d+)?)?)");
    if (text.starts_with("Communicators...") || (text.starts_with("#") && text.ends_with("MISMATCH"))) {
      record_mismatch();
      mismatch_.counts = text.starts_with("#") ? before(after(text, "("), ")") : "";
    } else if (text.starts_with("Missing communicator data from")) {
      state_ = event::ras_incomplete;
    } else if (contains(text, " considered dead")) {
      state_ = event::ras_dead;
    } else if (const auto found = state_.empty() ? std::nullopt : processes.find(text)) {
      job_.record(state_, {.host = (*found)[1], .cuda_device = parse_integer((*found)[2])}, line, {});
    } else {
      return read_mismatch(text, line);
    }
    return true;
  }

  bool read_mismatch(std::string_view text, const Line& line) {
    static const Pattern count(R"(^(?:\d+ ranks? ha(?:s|ve)|Rank \d+ has) launched up to operation (\d+))");
    static const Pattern rank(R"(^Rank (\d+) .*-- GPU \d+ managed by process \d+ on node (\S+))");
    const std::optional<Captures> counted = count.find(text);
    if (counted && job_.has_room_for(mismatch_.counts.size())) {
      const uint64_t operation = parse_integer<uint64_t>((*counted)[1]).value_or(0);
      mismatch_.counts.append(" ").append((*counted)[0]);
      mismatch_.is_under_lowest = operation < mismatch_.lowest;
      if (mismatch_.is_under_lowest) {
        mismatch_ = {mismatch_.counts, operation, true, {}, {}, std::string(line.text), line.number};
      }
    }
    const std::optional<Captures> listed = rank.find(text);
    if (listed && mismatch_.is_under_lowest && job_.has_room_for(mismatch_.hosts.size())) {
      mismatch_.ranks.append((*listed)[1]).append(" ");
      if (const std::string host = std::string((*listed)[2]) + " ";
          !contains(" " + mismatch_.hosts, " " + host)) {
        mismatch_.hosts += host;
      }
    }
    return counted || listed;
  }

  void record_mismatch() {
    if (mismatch_.line != 0) {
      const std::string operation = std::to_string(mismatch_.lowest);
      job_.record(event::ras_mismatch, {}, {mismatch_.text, mismatch_.line},
                  std::to_array<Capture>({{"variant", mismatch_.counts},
                                          {"operation", operation},
                                          {"hosts", mismatch_.hosts},
                                          {"ranks", mismatch_.ranks}}));
    }
    mismatch_ = {};
  }

  // "missing_ranks": [{"rank": 21, "host": "10.0.4.17", ..., "status": {"considered_dead": false}}]
  bool read_json(const Line& line) {
    static const Pattern field(R"re("(missing_ranks|ranks|host|considered_dead)": *"?([\w.:-]*))re");
    bool is_of_use = false;
    std::string_view rest = line.text;
    while (const std::optional<Captures> found = field.find(rest)) {
      const std::string_view name = (*found)[1];
      const std::string_view value = (*found)[2];
      is_of_use |= is_in_missing_ranks_ || name == "missing_ranks";
      if (name.ends_with("ranks")) {
        is_in_missing_ranks_ = name == "missing_ranks";
      } else if (name == "host") {
        missing_host_ = value;
      } else if (is_in_missing_ranks_) {
        job_.record(value == "true" ? event::ras_dead : event::ras_incomplete, {.host = missing_host_}, line,
                    {});
      }
      rest = {(*found)[0].data() + (*found)[0].size(), rest.data() + rest.size()};
    }
    return is_of_use;
  }

  JobRecorder& job_;
  Event state_;  // of the processes that are listed next
  Mismatch mismatch_;
  bool is_in_missing_ranks_ = false;
  std::string missing_host_;
};

}  // namespace

Format nccl_ras_format() {
  return {.name = "ncclras",
          .is_of_job = true,
          .sample = nccl_ras_sample,
          .by_text = make_text_parser<NcclRasParser>,
          .opening = {.cues = {"Communicators...", "Missing communicator data", " considered dead",
                               ") MISMATCH", "\"missing_ranks\""}}};
}

}  // namespace topotriage
