#include <algorithm>

#include <boost/filesystem/operations.hpp>

#include "analyzer/compare/record.h"
#include "analyzer/report/json_report.h"
#include "analyzer/report/regress_report.h"
#include "parsers/facts/text.h"
#include "tools/cli/output.h"
#include "tools/cli/parallel.h"
#include "tools/cli/snapshot_input.h"

namespace topotriage {
namespace {

std::string report_of_case(const std::string& folder, const SnapshotLoader& loader) {
  if (boost::filesystem::is_symlink(folder)) {
    throw Failure(ErrorType::input_unreadable, "it is a link, which is not followed");
  }
  const auto is_record = [](const std::string& path) { return base_name(path) == record_name; };
  if (std::ranges::all_of(list_directory(folder), is_record)) {
    throw Failure(ErrorType::input_unreadable, "the folder holds no input");
  }
  const std::variant<Diagnosis, std::string> content = loader.read(folder);
  const Diagnosis* diagnosis = std::get_if<Diagnosis>(&content);
  return diagnosis == nullptr ? std::get<std::string>(content) : json_report(*diagnosis);
}

// Notes and descriptions may lie beside the cases, but what looks like an input was meant to be one.
std::vector<std::string> case_folders(const std::string& directory) {
  static constexpr std::string_view input_endings[] = {".gz",  ".tgz",  ".tar", ".xz",  ".bz2", ".zst",
                                                       ".zip", ".json", ".xml", ".log", ".txt"};
  std::vector<std::string> folders;
  for (const std::string& path : list_directory(directory)) {
    const std::string ending = boost::filesystem::path(path).extension().string();
    if (boost::system::error_code absent; boost::filesystem::is_directory(path, absent)) {
      folders.push_back(path);
    } else if (std::ranges::count(input_endings, ending) > 0) {
      complain(path + " is not a case; put it in a folder of its own");
    }
  }
  return folders;
}

RegressCase judge_case(const std::string& folder, const SnapshotLoader& loader, bool should_update) {
  using Outcome = RegressCase::Outcome;
  RegressCase test{.name = std::string(base_name(folder))};
  const std::string record_path = fmt::format("{}/{}", folder, record_name);
  const std::string actual = record_of_report(report_of_case(folder, loader));
  const auto record_type = boost::filesystem::symlink_status(record_path).type();
  if (record_type == boost::filesystem::file_not_found) {
    test.outcome = Outcome::unrecorded;
  } else if (record_type != boost::filesystem::regular_file) {
    throw Failure(ErrorType::input_unreadable, fmt::format("{} is not a plain file", record_name));
  } else {
    try {
      test.details = compare_records(read_whole_file(record_path), actual);
      test.outcome = test.details.empty() ? Outcome::same : Outcome::changed;
    } catch (const Failure& failure) {
      test = {test.name,
              Outcome::error,
              {fmt::format("{}: {}: {}", to_string(failure.type), record_name, failure.what())}};
    }
  }
  if (should_update && test.has_failed()) {
    write_file(record_path, actual);
    test.outcome = Outcome::updated;
  }
  return test;
}

int run_regress(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"text", "json", "junit"});
  if (arguments.operands.size() != 1) {
    throw Failure(ErrorType::usage, "regress takes one directory, with a folder for each machine in it");
  }
  const SnapshotLoader loader(arguments);
  const std::vector<std::string> folders = case_folders(arguments.operands.front());
  if (folders.empty()) {
    throw Failure(ErrorType::usage,
                  arguments.operands.front() + " holds no folders; give each machine its own");
  }

  std::vector<RegressCase> cases(folders.size());
  run_in_parallel(folders.size(), "cases", [&](size_t position) {
    try {
      cases[position] = judge_case(folders[position], loader, arguments.has("update"));
    } catch (const Failure& failure) {
      cases[position] = {std::string(base_name(folders[position])),
                         RegressCase::Outcome::error,
                         {fmt::format("{}: {}", to_string(failure.type), failure.what())}};
    }
  });
  write_output(arguments, format == "json"    ? regress_json(cases)
                          : format == "junit" ? regress_junit(cases)
                                              : regress_text(cases, terminal_style(arguments)));
  return std::ranges::any_of(cases, &RegressCase::has_failed) ? exit_finding : exit_ok;
}

}  // namespace

Command regress_command() {
  const Options own = {{"update", "", "record the present results in each expected.json"},
                       {"format", "FORMAT", "text (the default), json or junit"}};
  return {"regress", "DIR", "Compare each folder's result with the expected.json in it",
          own + output_options() + snapshot_options(), run_regress};
}

}  // namespace topotriage
