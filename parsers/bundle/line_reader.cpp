#include "parsers/bundle/line_reader.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// The first bytes of all that clean() changes.
constexpr std::array<char, 6> first_bytes_of_noise = {'\r', '\0', '\x1b', '\xc2', '\xef', '\xe2'};

// Drops an escape sequence's remainder: "[1;31m", "]0;title BEL", "(B".
void skip_escape_sequence(std::string_view& text) {
  if (consume(text, "]")) {
    consume_while(text, [](char c) { return c != '\a' && c != '\x1b' && c != '\n' && c != '\r'; });
    consume(text, "\a");
    return;
  }
  if (consume(text, "[") || consume(text, "(")) {
    consume_while(text, [](char c) { return c >= ' ' && c <= '?'; });
  }
  if (!text.empty() && text.front() != '\n' && text.front() != '\r') {
    text.remove_prefix(1);
  }
}

// A progress bar draws itself anew after each CR, for days on one line. What a program then says comes last.
void drop_progress_frames(std::string& line) {
  const size_t last_start = line.rfind('\r');
  if (last_start == std::string::npos) {
    return;
  }
  std::string kept;
  for (const std::string_view frame : split(std::string_view(line).substr(0, last_start), '\r')) {
    const std::string_view text = trim(frame);
    if (!text.empty() && !(contains(text, "it/s") || contains(text, "s/it") || contains(text, "%|"))) {
      kept.append(frame).append("\r");
    }
  }
  line.replace(0, last_start, kept);
}

}  // namespace

void LineReader::refill() {
  if (block_.empty()) {
    block_ = bytes_.next();
  }
  if (line_end_ == '\0') {
    line_end_ = contains(block_, "\r") && !contains(block_, "\n") ? '\r' : '\n';
  }
}

std::string_view LineReader::next_lines() {
  refill();
  const size_t last_end = block_.substr(0, longest_line_).rfind(line_end_);
  if (last_end == std::string_view::npos) {
    return clean(gather_one_line());
  }
  const std::string_view lines = block_.substr(0, last_end + 1);
  block_.remove_prefix(lines.size());
  return clean(lines);
}

// A line that runs on into later blocks.
std::string_view LineReader::gather_one_line() {
  gathered_.clear();
  if (block_.empty()) {
    return {};
  }
  for (; !block_.empty(); refill()) {
    const std::string_view part = block_.substr(0, block_.find(line_end_));
    if (gathered_.size() + part.size() > longest_line_ && !has_cut_a_line_) {
      drop_progress_frames(gathered_);
    }
    const std::string_view kept = part.substr(0, longest_line_ - gathered_.size());
    gathered_ += kept;
    // A crash leaves runs of NULs in a log, and they are no loss.
    has_cut_a_line_ |= part.find_first_not_of('\0', kept.size()) != std::string_view::npos;
    block_.remove_prefix(part.size());
    if (!block_.empty()) {
      block_.remove_prefix(1);
      break;
    }
  }
  gathered_ += '\n';
  return gathered_;
}

std::string_view LineReader::clean(std::string_view lines) {
  const auto holds = [&](char c) { return lines.find(c) != std::string_view::npos; };
  if (std::ranges::none_of(first_bytes_of_noise, holds)) {
    return lines;
  }
  static constexpr std::array<bool, 256> is_noise = [] {
    std::array<bool, 256> table{};
    for (const char c : first_bytes_of_noise) {
      table[static_cast<unsigned char>(c)] = true;
    }
    return table;
  }();

  cleaned_.clear();
  while (true) {
    cleaned_ += consume_while(lines, [](char c) { return !is_noise[static_cast<unsigned char>(c)]; });
    if (lines.empty()) {
      return cleaned_;
    }
    if (consume(lines, "\x1b")) {
      skip_escape_sequence(lines);
    } else if (consume(lines, "\u00a0") || consume(lines, "\u202f")) {
      cleaned_ += ' ';
    } else if (consume(lines, "\r")) {
      cleaned_ += line_end_ == '\r' ? '\n' : ' ';
    } else if (!consume(lines, "\ufeff") && !consume(lines, "\u200b")) {
      cleaned_.append(lines.front() == '\0' ? 0 : 1, lines.front());
      lines.remove_prefix(1);
    }
  }
}

}  // namespace topotriage
