#include "parsers/bundle/unwrapping_reader.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "parsers/bundle/paste_marks.h"
#include "parsers/bundle/wrappers/wrappers.h"
#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr size_t batch_size = 256 << 10;
constexpr size_t examined_after_a_wrapper = 16 << 20;
constexpr size_t largest_reversed_log = 32 << 20;

// An issue's JSON may hold HTML that holds grep's output of a Docker log.
constexpr int most_nested_wrappers = 5;

void unquote_lines(LineBatch& batch) {
  for (size_t index = 0; index < batch.lines().size(); ++index) {
    const std::string_view line = batch.lines()[index].text;
    batch.remove_prefix(index, line.size() - without_mail_quotes(line).size());
  }
}

std::string with_lines_of_file(std::string_view message, const LineNumbers& numbers) {
  static const Pattern place(R"(^(.*?\bline )(\d+)(.*))");
  const std::optional<Captures> found = place.find(message);
  const std::optional<uint64_t> position = found ? parse_integer<uint64_t>((*found)[2]) : std::nullopt;
  return position ? fmt::format("{}{}{}", (*found)[1], numbers.in_file(*position), (*found)[3])
                  : std::string(message);
}

}  // namespace

UnwrappingReader::UnwrappingReader(ByteStream& bytes, Facts& facts, Source& source)
    : reader_(bytes, facts.limits.line_bytes.value), facts_(facts), source_(source) {}

std::string_view UnwrappingReader::next_lines() {
  unwrapped_.clear();
  while (bytes_to_examine_ > 0 && unwrapped_.empty()) {
    unwrap_next_batch();
  }
  if (unwrapped_.empty()) {
    unwrapped_.swap(waiting_);
  }
  return unwrapped_.empty() ? reader_.next_lines() : unwrapped_;
}

// Where a batch ends depends on the text alone, and not on the blocks in which it arrives.
std::string_view UnwrappingReader::peek_batch(size_t size) {
  while (waiting_.size() <= size && !has_ended_) {
    const std::string_view lines = reader_.next_lines();
    waiting_ += lines;
    has_ended_ = lines.empty();
  }
  if (waiting_.size() <= size) {
    return waiting_;
  }
  const std::string_view text = std::string_view(waiting_).substr(0, waiting_.find('\n', size) + 1);
  const size_t last_entry = text.rfind("\n{\n");  // of json-pretty
  return last_entry == std::string_view::npos ? text : text.substr(0, last_entry + 1);
}

void UnwrappingReader::remove_wrappers(LineBatch& batch) {
  for (int round = 0; round < most_nested_wrappers; ++round) {
    const uint64_t changes = batch.changes();
    unquote_lines(batch);
    remove_line_labels(batch);
    fold_journal_entries(batch);
    release_relayed_output(batch);
    is_json_format_ = is_json_format_ || holds_json_format(batch);
    unwrap_json_strings(batch, is_json_format_);
    remove_markup(batch);
    simplify_runtime_headers(batch);
    if (batch.changes() == changes) {
      restore_line_breaks(batch);
    }
    if (batch.changes() == changes) {
      return;
    }
  }
}

void UnwrappingReader::unwrap_next_batch() {
  for (const size_t size : {batch_size, largest_reversed_log}) {
    const std::string_view text = peek_batch(size);
    LineBatch batch(text, lines_taken_ + 1);
    const size_t lines_in_batch = batch.lines().size();
    remove_wrappers(batch);
    const bool goes_on_reversed = put_oldest_first(batch) && !(has_ended_ && text.size() == waiting_.size());
    if (goes_on_reversed && size < largest_reversed_log) {
      continue;
    }
    if (goes_on_reversed) {
      report(ErrorType::limit_exceeded,
             fmt::format("over {} MiB of its lines are newest first; turn them round with tac", size >> 20));
    }
    if (const std::optional<RuinedListing> ruined = find_ruined_listing(batch)) {
      report(ErrorType::dump_malformed,
             fmt::format("line {}: {}", lines_given_ + ruined->index + 1, ruined->trouble));
    }
    lines_taken_ += lines_in_batch;
    unwrapped_.reserve(text.size() + batch.lines().size());  // growing would leave megabytes behind
    hand_out(batch);
    bytes_to_examine_ = batch.changes() > 0
                            ? examined_after_a_wrapper
                            : bytes_to_examine_ - std::min<uint64_t>(bytes_to_examine_, text.size());
    waiting_.erase(0, text.size());
    if (goes_on_reversed || (has_ended_ && waiting_.empty())) {
      bytes_to_examine_ = 0;
    }
    if (bytes_to_examine_ == 0) {
      source_.line_numbers.count_on_from(lines_given_ + 1, lines_taken_ + 1);
    }
    return;
  }
}

void UnwrappingReader::hand_out(const LineBatch& batch) {
  for (const BatchLine& line : batch.lines()) {
    unwrapped_.append(line.text).push_back('\n');
    source_.line_numbers.add(++lines_given_, line.line_in_file);
  }
}

void UnwrappingReader::report(ErrorType type, std::string message) {
  facts_.add_error({type, source_.name, std::move(message)});
}

void UnwrappingReader::finish() {
  source_.lines = source_.lines - lines_given_ + lines_taken_;
  if (source_.line_numbers.is_unchanged()) {
    return;
  }
  for (InputError& error : facts_.errors) {
    if (error.source == source_.name) {
      error.message = with_lines_of_file(error.message, source_.line_numbers);
    }
  }
}

}  // namespace topotriage
