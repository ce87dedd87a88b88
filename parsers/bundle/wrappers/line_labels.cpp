// What grep and cat put in front of each line:
//
//   logs/kern.log:812:[ 81.2] NVRM: Xid ...
//   logs/kern.log-813-[ 81.3] NVRM: GPU ...
//      812<tab>[ 81.2] NVRM: Xid ...
//
// A PCI address, a time and a hex dump start with a number and a colon too. So a label goes only when it
// stands in a run of its like, of which at least one can be nothing else.
#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "parsers/bundle/wrappers/wrappers.h"
#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr size_t longest_file_label = 300;

struct LineLabel {
  size_t size = 0;
  uint64_t number = 0;
  bool is_sure = false;
};

// `read` finds a line's label; `follows` says whether one may come after another.
template <typename Read, typename Follows>
void remove_runs_of_labels(LineBatch& batch, Read read, Follows follows) {
  std::vector<std::pair<size_t, LineLabel>> run;
  const auto end_run = [&] {
    if (std::ranges::any_of(run, [](const auto& line) { return line.second.is_sure; })) {
      for (const auto& [index, label] : run) {
        batch.remove_prefix(index, label.size);
      }
    }
    run.clear();
  };
  for (size_t index = 0; index < batch.lines().size(); ++index) {
    const std::string_view line = batch.lines()[index].text;
    if (line == "--") {  // between the groups of grep -C
      continue;
    }
    const std::optional<LineLabel> label = read(line);
    if (!run.empty() && (!label || !follows(run.back().second, *label))) {
      end_run();
    }
    if (label) {
      run.emplace_back(index, *label);
    }
  }
  end_run();
}

std::optional<uint64_t> consume_line_number(std::string_view& text) {
  const std::string_view digits = consume_while(text, is_digit);
  return digits.empty() || digits.starts_with('0') ? std::nullopt : parse_integer<uint64_t>(digits);
}

// The number ends in column 6, though a paste may have lost the first indentation. If it has made two spaces
// of the tab, a table's first column looks the same, and only `starts_at_one` tells them apart.
std::optional<LineLabel> read_cat_number(std::string_view line, bool& starts_at_one) {
  constexpr size_t number_width = 6;
  std::string_view rest = trim_left(line);
  const std::optional<uint64_t> number = parse_integer<uint64_t>(consume_while(rest, is_digit));
  const bool is_aligned = line.size() - rest.size() == number_width;
  const bool has_tab = consume(rest, "\t");
  if (!number || !(has_tab || rest.empty() || consume(rest, "  "))) {
    starts_at_one = !(number && is_aligned);  // a wide cell leaves one space after a row's number
    return std::nullopt;
  }
  starts_at_one = starts_at_one && *number != 0;
  const bool is_sure = has_tab ? line.starts_with(' ') && line.find('\t') >= number_width
                               : is_aligned && *number <= 3 && !rest.empty() && starts_at_one;
  return LineLabel{line.size() - rest.size(), *number, is_sure};
}

std::optional<LineLabel> read_grep_number(std::string_view line) {
  std::string_view rest = trim_left(line);
  const std::optional<uint64_t> number = consume_line_number(rest);
  if (!number || !(rest.starts_with(':') || rest.starts_with('-'))) {
    return std::nullopt;
  }
  // After "12: " comes a task's output; after "12:34" a time, a date or an address may go on.
  static const Pattern label_and_text(
      R"(^\d+:(?:[^ \d:]|  +[^\s\d]|\d{4}-\d\d-\d\d|[[:xdigit:]]{4,8}:\w\w:\w\w\.\d)|^\d{1,3}:\w\w:\w\w\.\d [A-Z3])");
  static const Pattern address(R"(^\d{4,}:\w\w:\w\w\.\d|^\w\w(?::\w\w){5}|^\d+:[[:xdigit:]]{2}\.\d )");
  const std::string_view text = trim_left(line);
  return LineLabel{line.size() - rest.size() + 1, *number,
                   rest.starts_with(':') && label_and_text.matches(text) && !address.matches(text)};
}

// The labels of `srun -l` look like grep's on indented lines, but they come again. They are for the scanner.
bool has_task_labels(const LineBatch& batch) {
  std::string_view last_task;
  for (const BatchLine& line : batch.lines()) {
    std::string_view rest = trim_left(line.text);
    const std::string_view task = consume_while(rest, is_digit);
    if (task.empty() || !rest.starts_with(": ")) {
      last_task = {};
    } else if (std::exchange(last_task, task) == task) {
      return true;
    }
  }
  return false;
}

// A source file's name in a message, as in "init.cc:1032", is not one.
bool is_name_of_log(std::string_view name) {
  static const Pattern log_name(
      R"((?:\.(?:log|txt|out|err|output|csv|xml|json|jsonl|md|cfg)(?:[.-]\d+)?(?:\.gz)?|)"
      R"((?:^|/)(?:dmesg|messages|syslog|journal)(?:[.-]\d+)?(?:\.gz)?|^\(standard input\)|^\./[\w./-]+)$)");
  // The hours of a time stamp and most hosts' names are the commonest words before a colon.
  const bool may_be_one = !name.empty() && (!is_digit(name.back()) || contains(name, ".") ||
                                            contains(name, "/") || name.starts_with("messages-"));
  return may_be_one && log_name.matches(name);
}

// The names that stand before a colon somewhere. Context lines have a dash there, which names hold too.
std::set<std::string_view> names_from_grep(const LineBatch& batch) {
  std::set<std::string_view> names;
  for (const BatchLine& line : batch.lines()) {
    std::string_view rest = trim_left(line.text).substr(0, longest_file_label);
    const std::string_view name = rest.starts_with("(standard input):")
                                      ? before(rest, ":")
                                      : rest.substr(0, std::min(rest.find(':'), rest.find(' ')));
    rest.remove_prefix(name.size());
    // "file: message" is a program's complaint about that file, and "file:" a heading.
    const bool is_label =
        consume(rest, ":") && !rest.empty() && (rest.front() != ' ' || rest.starts_with("  "));
    if (is_label && !names.contains(name) && !name.starts_with('[') && is_name_of_log(name)) {
      names.insert(name);
    }
  }
  // "./a.log-7-2026-03-02T01" is a context line as far as its first colon, but "a.log-20260301" is a file.
  for (const std::string_view name : std::set(names)) {
    const std::string start = std::string(name) + "-";
    for (auto longer = names.lower_bound(start); longer != names.end() && longer->starts_with(start);) {
      const bool is_rotated =
          parse_integer<uint64_t>(before(longer->substr(start.size()), ".gz")).has_value();
      longer = is_rotated ? std::next(longer) : names.erase(longer);
    }
  }
  return names;
}

void remove_file_names(LineBatch& batch) {
  const std::set<std::string_view> names = names_from_grep(batch);
  if (names.empty()) {
    return;
  }
  const auto read_name = [&](std::string_view line) -> std::optional<LineLabel> {
    const std::string_view text = trim_left(line);
    const std::string_view head = text.substr(0, std::min(text.find(':'), longest_file_label));
    size_t size = head.size();
    while (size != std::string_view::npos && size > 0 && !names.contains(head.substr(0, size))) {
      size = head.rfind('-', size - 1);
    }
    if (size == 0 || size >= text.size()) {
      return std::nullopt;
    }
    return LineLabel{.size = line.size() - text.size() + size + 1, .is_sure = size + 1 < text.size()};
  };
  remove_runs_of_labels(batch, read_name, [](const LineLabel&, const LineLabel&) { return true; });
}

}  // namespace

void remove_line_labels(LineBatch& batch) {
  bool starts_at_one = true;
  remove_runs_of_labels(
      batch, [&](std::string_view line) { return read_cat_number(line, starts_at_one); },
      [](const LineLabel& last, const LineLabel& next) { return next.number == last.number + 1; });
  remove_file_names(batch);
  if (has_task_labels(batch)) {
    return;
  }
  remove_runs_of_labels(batch, read_grep_number, [](const LineLabel& last, const LineLabel& next) {
    return next.number > last.number;
  });
}

}  // namespace topotriage
