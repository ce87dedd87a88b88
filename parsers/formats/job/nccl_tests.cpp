// The output of nccl-tests: all_reduce_perf and its like.
#include <algorithm>
#include <string>
#include <vector>

#include "parsers/facts/text.h"
#include "parsers/formats/job/job_log_reader.h"

namespace topotriage {
namespace {

constexpr std::string_view nccl_tests_sample = R"(# nThread 1 nGpus 2 minBytes 1073741824 maxBytes 1073741824
#  Rank  0 Group  0 Pid   4100 on     gpu01 device  0 [0x19] NVIDIA H100 80GB HBM3
#  Rank  1 Group  0 Pid   4100 on     gpu01 device  1 [0x3b] NVIDIA H100 80GB HBM3
#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
  1073741824     268435456     float     sum      -1   3150.2  340.85  340.85      0   3149.0  340.98  340.98      0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 340.9
)";

// "1048576  262144  float", with which each row starts.
bool starts_like_benchmark_row(std::string_view text) {
  for (int column = 0; column < 2; ++column) {
    if (consume_while(text, is_digit).empty() || consume_while(text, is_space).empty()) {
      return false;
    }
  }
  const std::string_view type = consume_while(text, is_lower);
  return type == "float" || type == "half" || type == "double" || type == "bfloat" || type == "int" ||
         type == "uint" || type == "f" || type == "char";
}

// Each half of a row is a write of its own: MPICH labels it, and another thread's line may come between.
std::string without_foreign_text(std::string_view row) {
  if (const size_t level = row.find(" NCCL "); level != std::string_view::npos) {
    const size_t glued_word = row.rfind(' ', row.rfind(" [", level) - 1) + 1;  // "-1gpu01:812:901"
    row = row.substr(0, row.find_first_not_of("-0123456789", glued_word));
  }
  std::string text;
  while (contains(row, "[") && contains(after(row, "["), "]")) {
    text.append(before(row, "[")).append(" ");
    row = after(after(row, "["), "]");
  }
  return text.append(row);
}

class NcclTestsParser final : public TextParser {
 public:
  explicit NcclTestsParser(TextContext& context) : job_(context.job->recorder()) {}

  bool read(const Line& line) override {
    std::string_view text = split_job_prefix(line.text).text;
    if (starts_like_benchmark_row(text)) {
      row_ = without_foreign_text(text);
      read_row(line);
      return !contains(text, " NCCL ");
    }
    if (!row_.empty() && !text.empty() && is_digit(text.front())) {
      row_.append(" ").append(without_foreign_text(text));
      return read_row(line);
    }
    consume(text, "#");
    return read_comment(trim_left(text), line);
  }

 private:
  // Counted from the time of one half.
  struct Columns {
    size_t algorithm = 1;
    size_t bus = 2;
    std::optional<size_t> wrong = 3;
    size_t width = 4;
    std::optional<bool> has_root;
  };

  BenchmarkRun& run() {
    std::vector<BenchmarkRun>& runs = job_.log().benchmarks;
    if (!run_ || (runs[*run_].is_finished && job_.has_room_for(runs.size()))) {
      run_ = runs.size();
      runs.emplace_back();
    }
    job_.log().is_output = true;
    return runs[*run_];
  }

  bool read_comment(std::string_view text, const Line& line) {
    if (consume(text, "Collective test starting: ")) {
      run_.reset();
      run().test = text;
    } else if (text.starts_with("nThread ")) {
      run_ = run_ && run().ranks_listed == 0 && run().rows.empty() ? run_ : std::nullopt;
      run();
    } else if (consume(text, "Rank ") && contains(text, " Pid ") && contains(text, " device ")) {
      read_device(text);
    } else if (text.starts_with("size ") && contains(text, " busbw")) {
      read_header(split_words(text));
    } else if (consume(text, "Out of bounds values")) {
      const auto count = parse_integer<uint64_t>(before(trim_left(after(text, ":")), " "));
      run().values_out_of_bounds = {count.value_or(0), job_.evidence(line)};
    } else if (text.starts_with("Avg bus bandwidth")) {
      run().is_finished = true;
    } else {
      return false;
    }
    return true;
  }

  // "0 Group  0 Pid  82102 on HOST device  0 [0x42] NVIDIA H100 80GB HBM3"
  void read_device(std::string_view text) {
    const std::optional<int> rank = parse_integer(before(trim_left(text), " "));
    const std::string_view host = trim(before(after(text, " on "), " device "));
    if (!rank || !job_.has_room_for(static_cast<size_t>(*rank))) {
      return;
    }
    BenchmarkRun& current = run();
    current.ranks = std::max(current.ranks, *rank + 1);
    ++current.ranks_listed;
    current.hosts.emplace(host);
    current.gpu_name = trim(after(text, "]"));
    job_.see_labels({.host = host, .rank = rank});
  }

  void read_header(const std::vector<std::string_view>& names) {
    const auto time =
        std::ranges::find_if(names, [](std::string_view name) { return name.ends_with("time"); });
    if (time == names.end()) {
      return;
    }
    const std::span half(time, std::find(time + 1, names.end(), *time));
    const auto column = [&](std::string_view name) {
      return static_cast<size_t>(std::ranges::find(half, name) - half.begin());
    };
    const size_t wrong = std::min(column("#wrong"), column("wrong"));
    columns_ = {.algorithm = column("algbw"),
                .bus = column("busbw"),
                .wrong = wrong < half.size() ? std::optional(wrong) : std::nullopt,
                .width = half.size(),
                .has_root = std::ranges::count(names, "root") > 0};
    run();
  }

  // False until both halves are there.
  bool read_row(const Line& line) {
    constexpr uint64_t smallest_telling_size = 16 << 20;
    const std::vector<std::string_view> words = split_words(row_);
    size_t first = 3;
    const bool has_operation = words.size() > first && is_letter(words[first].front());
    BenchmarkRun::Row row{.bytes = parse_integer<uint64_t>(words[0]).value_or(0),
                          .reduces = has_operation && words[first] != "none"};
    first += has_operation ? 1 : 0;
    first += columns_.has_root.value_or((words.size() - std::min(first, words.size())) % 2 == 1) ? 1 : 0;
    if (words.size() < first + (2 * columns_.width) ||
        std::max(columns_.bus, columns_.algorithm) >= columns_.width) {
      return false;
    }
    BenchmarkRun& current = run();
    for (const size_t half : {first, first + columns_.width}) {
      if (const double bus = parse_leading_number(words[half + columns_.bus]).value_or(0);
          bus > row.bus_bandwidth) {
        row.bus_bandwidth = bus;
        row.algorithm_bandwidth = parse_leading_number(words[half + columns_.algorithm]).value_or(0);
      }
      // With no header, "2e-07" is the rounding error of an old table, and no count.
      if (const auto wrong =
              columns_.wrong ? parse_integer<uint64_t>(words[half + *columns_.wrong]) : std::nullopt) {
        row.wrong_values += *wrong;
        current.has_checked_values = true;
      }
    }
    if ((row.bytes >= smallest_telling_size || row.wrong_values > 0) && job_.has_room_for(rows_kept_++)) {
      row.evidence = job_.evidence(line);
      current.rows.push_back(std::move(row));
    }
    row_.clear();
    return true;
  }

  JobRecorder& job_;
  std::optional<size_t> run_;
  Columns columns_;
  std::string row_;  // while it lacks a half
  size_t rows_kept_ = 0;
};

bool opens_benchmark_table(const TextContext& /*context*/, const Line& line) {
  return starts_like_benchmark_row(line.text.front() == '[' ? split_job_prefix(line.text).text : line.text);
}

}  // namespace

Format nccl_tests_format() {
  return {.name = "nccl-tests",
          .is_of_job = true,
          .sample = nccl_tests_sample,
          .by_text = make_text_parser<NcclTestsParser>,
          .opening = {.cues = {"nThread ", "Collective test starting", "Using devices", " Group  0 Pid",
                               " busbw ", "Out of bounds values", "Avg bus bandwidth"},
                      .test = opens_benchmark_table}};
}

}  // namespace topotriage
