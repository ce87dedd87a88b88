// Text whose line breaks were lost in a web form or an unquoted `echo $OUTPUT`, or spelled out by a program:
//
//   [ 81.2] NVRM: GPU at PCI:0000:9b:00: GPU-... [ 81.3] NVRM: Xid (PCI:0000:9b:00): 79, ...
//   b'GPU 0: NVIDIA H100\n\t Link 0: <inactive>\n\t Link 1: 26.562 GB/s\n'
#include <algorithm>
#include <array>

#include "parsers/bundle/wrappers/wrappers.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

std::vector<size_t> starts_of_matches(const Pattern& pattern, std::string_view line) {
  std::vector<size_t> starts;
  std::string_view rest = line;
  while (const std::optional<Captures> found = pattern.find(rest)) {
    const std::string_view match = found->front();
    const auto start = static_cast<size_t>(match.data() - line.data());
    starts.push_back(start);
    rest = line.substr(start + match.size());
  }
  return starts;
}

// A line may have several stamps, as the journal's copy of a kernel line has. Lines start with the first.
std::vector<size_t> starts_of_log_lines(std::string_view line) {
  static const std::array<Pattern, 5> stamps = {
      Pattern(R"([A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d(?:\.\d+)? [\w.-]+ [\w./-]+(?:\[\d+\])?:)"),
      Pattern(R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:,\d{6}\S+ |\S* [\w.-]+ [\w./-]+(?:\[\d+\])?:))"),
      Pattern(R"((?:kern +:\w+ *: |<\d>)?\[ *\d+\.\d{6}\])"),
      Pattern(
          R"((?:kern +:\w+ *: )?\[(?:[A-Z][a-z]{2} ){1,2} ?\d\d? (?:\d{4} )?\d\d:\d\d:\d\d(?: \d{4})?\])"),
      Pattern(R"(\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[\d.,]*\])")};
  std::vector<size_t> earliest;
  for (const Pattern& stamp : stamps) {
    std::vector<size_t> starts = starts_of_matches(stamp, line);
    if (!starts.empty() && (earliest.empty() || starts.front() < earliest.front())) {
      earliest = std::move(starts);
    }
  }
  return earliest;
}

bool split_at_time_stamps(std::string_view line, std::string& text) {
  const std::vector<size_t> starts = starts_of_log_lines(line);
  if (starts.size() < 2) {
    return false;
  }
  // A prefix that every line has, such as pdsh's, must not be left on a line by itself.
  const size_t first = line.substr(0, starts.front()).ends_with(": ") ? 1 : 0;
  size_t done = 0;
  for (size_t index = first; index < starts.size(); ++index) {
    if (starts[index] > 0) {
      text.append(line.substr(done, starts[index] - done)).append("\n");
      done = starts[index];
    }
  }
  text.append(line.substr(done)).append("\n");
  return true;
}

// On the line of its command, an answer would pass for a part of that command.
bool split_after_command(std::string_view line, std::string& text) {
  static const Pattern command_and_answer(
      R"(^(.*[$#] +(?:sudo )?nvidia-smi(?: [-a-z]\S*)*) +((?:Failed to|Unable to|NVIDIA-SMI has|No devices) .*))");
  const std::optional<Captures> found =
      contains(line, " nvidia-smi ") ? command_and_answer.find(line) : std::nullopt;
  if (found) {
    text.assign((*found)[1]).append("\n").append((*found)[2]).append("\n");
  }
  return found.has_value();
}

// One or two may be part of a message that quotes another, and rules know those as they are.
bool split_at_escapes(std::string_view line, std::string& text) {
  constexpr int fewest_escapes = 3;
  if (!contains(line, "\\n") ||
      (starts_with_time_stamp(line) && !starts_with_time_stamp(after(line, "\\n")))) {
    return false;
  }
  // As Python prints a string.
  const bool is_literal = (line.starts_with('\'') || line.starts_with("b'")) && line.ends_with('\'');
  if (is_literal) {
    line = after(line.substr(0, line.size() - 1), "'");
  }
  int escapes = 0;
  while (contains(line, "\\")) {
    text += before(line, "\\");
    line = after(line, "\\");
    if (consume(line, "n")) {
      text += '\n';
      ++escapes;
    } else if (consume(line, "t")) {
      text += '\t';
    } else if (consume(line, "\\")) {
      text += "\\\\";
    } else if (!consume(line, "r") && !line.starts_with('"') && !line.starts_with('\'')) {
      text += '\\';
    }
  }
  text.append(line).append("\n");
  return is_literal || escapes >= fewest_escapes;
}

}  // namespace

size_t shortest_joined_line(const LineBatch& batch) {
  constexpr size_t lines_in_a_paste = 100;
  return batch.lines().size() <= lines_in_a_paste ? 70 : 1000;
}

void restore_line_breaks(LineBatch& batch) {
  const size_t shortest = shortest_joined_line(batch);
  batch.rewrite([&](std::string_view line, std::string& text) {
    if (is_json_line(line)) {
      return false;
    }
    if (split_at_escapes(line, text) || split_after_command(line, text)) {
      return true;
    }
    text.clear();
    return line.size() >= shortest && split_at_time_stamps(line, text);
  });
}

}  // namespace topotriage
