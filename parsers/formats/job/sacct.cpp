// Slurm's accounting of jobs, in columns or parted by bars, with or without its header.
#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "parsers/facts/text.h"
#include "parsers/formats/job/job_log_reader.h"
#include "parsers/formats/job/job_redaction.h"
#include "parsers/formats/log/time_stamp.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view sacct_sample = R"(JobID|State|ExitCode|NodeList
4711|NODE_FAIL|0:0|gpu[01-04]
4711.0|CANCELLED|0:15|gpu[01-04]
)";

constexpr auto slurm_job_states =
    std::to_array<std::string_view>({"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "PREEMPTED",
                                     "OUT_OF_MEMORY", "RUNNING", "REQUEUED", "DEADLINE", "BOOT_FAIL"});

// A long value is cut, and ends in "+".
std::string_view slurm_state_in(std::string_view cell) {
  cell = before(before(cell, " "), "+");
  const auto state = std::ranges::find_if(slurm_job_states, [&](std::string_view name) {
    return name == cell || (cell.size() >= 7 && name.starts_with(cell));
  });
  return state == slurm_job_states.end() ? std::string_view() : *state;
}

class SacctParser final : public TextParser {
 public:
  explicit SacctParser(TextContext& context) : job_(context.job->recorder()) {}

  bool read(const Line& line) override {
    if (contains(line.text, "JobID") && contains(line.text, "State")) {
      header_ = line.text;
      widths_.clear();
      return true;
    }
    if (!header_.empty() && trim_left(line.text).starts_with("-----") &&
        line.text.find_first_not_of("- ") == std::string_view::npos) {
      for (const std::string_view rule : split_words(line.text)) {
        widths_.emplace_back(rule.data() - line.text.data(), rule.size());
      }
      return true;
    }
    return read_row(line);
  }

 private:
  std::vector<std::string_view> cells_of(std::string_view text) const {
    if (contains(text, "|") || widths_.empty()) {
      return contains(text, "|") ? split(trim(text), '|') : split_words(text);
    }
    std::vector<std::string_view> cells;
    cells.reserve(widths_.size());
    for (const auto& [start, width] : widths_) {
      cells.push_back(trim(text.substr(std::min(start, text.size()), width)));
    }
    return cells;
  }

  // With no header, or where a paste has lost the columns, a cell is known by its looks.
  std::string_view cell_named(std::string_view name, const std::vector<std::string_view>& cells,
                              const Pattern& looks) const {
    const std::vector<std::string_view> names = cells_of(header_);
    const auto column = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
    if (!header_.empty() && (column == names.size() || names.size() == cells.size())) {
      return column < cells.size() && looks.matches(cells[column]) ? cells[column] : std::string_view();
    }
    const auto cell = std::find_if(cells.rbegin(), cells.rend(),
                                   [&](std::string_view text) { return looks.matches(text); });
    return cell == cells.rend() ? std::string_view() : *cell;
  }

  bool read_row(const Line& line) {
    static const Pattern id(R"(^\s*(\d+(?:[_+]\d+)?)(?:\.([\w+]+))?[ |\t])");
    static const Pattern exit_code(R"(^\d{1,3}:\d{1,3}$)");
    static const Pattern nodes(R"(^[A-Za-z][\w.,\[\]-]*[\d\]]$)");
    static const Pattern date(R"(^\d{4}-\d\d-\d\dT)");
    const std::optional<Captures> found = id.find(line.text);
    if (!found) {
      return false;
    }
    const std::vector<std::string_view> cells = cells_of(line.text);
    const auto state =
        std::ranges::find_if(cells, [](std::string_view cell) { return !slurm_state_in(cell).empty(); });
    const std::string_view code = cell_named("ExitCode", cells, exit_code);
    if (state == cells.end() || (header_.empty() && code.empty())) {
      return false;
    }
    // A job's name looks like a host's, but comes before the state.
    const std::vector<std::string_view> later_cells(header_.empty() ? state : cells.begin(), cells.end());
    SlurmRecord record{.job = std::string((*found)[1]),
                       .step = std::string((*found)[2]),
                       .state = std::string(slurm_state_in(*state)),
                       .exit_code = std::string(code),
                       .nodes = std::string(cell_named("NodeList", later_cells, nodes)),
                       .failed_node = header_.empty() ? "" : HostName(cell_named("FailedNode", cells, nodes)),
                       .evidence = job_.evidence(line)};
    std::string_view end = cell_named("End", cells, date);
    consume_iso_time(end, record.end);
    if (std::vector<SlurmRecord>& records = job_.log().slurm_records; job_.has_room_for(records.size())) {
      records.push_back(std::move(record));
    }
    return true;
  }

  JobRecorder& job_;
  std::string header_;
  std::vector<std::pair<size_t, size_t>> widths_;  // the start and size of each column
};

bool opens_sacct_rows(const TextContext& /*context*/, const Line& line) {
  std::string_view rest = line.text;
  return !consume_while(rest, is_digit).empty() && !rest.empty() && contains(" |._", rest.substr(0, 1)) &&
         std::ranges::any_of(slurm_job_states,
                             [&](std::string_view state) { return contains(rest, state.substr(0, 7)); });
}

}  // namespace

Format sacct_format() {
  return {.name = "sacct",
          .is_of_job = true,
          .sample = sacct_sample,
          .by_text = make_text_parser<SacctParser>,
          .opening = {.starts = {"JobID"}, .test = opens_sacct_rows},
          .for_redact = {.without_unused = without_slurm_owners}};
}

}  // namespace topotriage
