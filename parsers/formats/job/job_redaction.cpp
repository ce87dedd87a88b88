#include "parsers/formats/job/job_redaction.h"

#include <algorithm>

#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/formats/job/job_prefix.h"
#include "parsers/formats/job/program_lines.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// Replaces the first group of each match.
std::string with_groups_replaced(const Pattern& pattern, std::string_view text, std::string_view mark,
                                 bool (*is_kept)(std::string_view)) {
  std::string result;
  while (const std::optional<Captures> found = pattern.find(text)) {
    const std::string_view secret = (*found)[1];
    const auto start = static_cast<size_t>(secret.data() - text.data());
    result.append(text.substr(0, start)).append(is_kept(secret) ? secret : mark);
    text.remove_prefix(start + secret.size());
  }
  return result.append(text);
}

}  // namespace

std::string without_job_secrets(std::string_view line, std::string_view mark) {
  static const Pattern path(R"((?:^|[\s'"=(\[,])((?:[a-z0-9]+:/|~|\.{1,2})?/[^\s'":,)\]]+))");
  static const Pattern variable(R"(\b[A-Z][A-Z0-9]*_[A-Z0-9_]+=([^\s,]+))");
  const std::string_view text = split_job_prefix(line).text;
  const std::string prefix(line.substr(0, line.size() - text.size()));
  if (is_frame_of_distributed_job(text)) {
    return fmt::format("{}File \"{}/torch/distributed/{}\"", prefix, mark, mark);
  }
  if (is_training_step(text) && !contains(text, "rror") && !contains(text, "NCCL")) {
    return fmt::format("{}{} loss: 0.0", prefix, mark);
  }
  const std::string without_paths = with_groups_replaced(path, text, mark, [](std::string_view found) {
    return found.starts_with("/dev/") || found.starts_with("/sys/");
  });
  return prefix + with_groups_replaced(variable, without_paths, mark, [](std::string_view value) {
           return std::ranges::all_of(value, is_digit) || value == "INFO" || value == "WARN";
         });
}

std::string without_slurm_owners(std::string_view line, std::string_view mark) {
  static const Pattern setting(
      R"(\b(?:JobName|UserId|GroupId|Account|Comment|Command|WorkDir|Std[A-Z]\w+)=(\S+))");
  static const Pattern author(
      R"(\[([^\s@\[]+)@\d|\b([\w.-]+)(?:\(\d+\))? +\d{4}-\d\d-\d\dT[\d:]+ +[\w.,\[\]-]+$)");
  static const Pattern row_of_job(
      R"(^\s*\d[\w.+]*[ |]((?:.*[ |])?)(?:COMPL|FAILED|CANCEL|TIMEOUT|NODE_F|PREEMP|OUT_OF|RUNNI))");
  std::string text = with_groups_replaced(setting, line, mark, [](std::string_view) { return false; });
  std::string_view name;
  if (const std::optional<Captures> row = row_of_job.find(text)) {
    name = (*row)[1];
  } else if (const std::optional<Captures> by = author.find(text)) {
    name = (*by)[1].empty() ? (*by)[2] : (*by)[1];
  }
  // Dates and lists of nodes may stand before the state too.
  for (const std::string_view cell : split(name, '|')) {
    for (const std::string_view word : split_words(cell)) {
      if (!is_digit(word.front()) && !contains(word, "[")) {
        text.replace(static_cast<size_t>(word.data() - text.data()), word.size(), word.size(), 'x');
      }
    }
  }
  return text;
}

}  // namespace topotriage
