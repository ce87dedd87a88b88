#include <algorithm>

#include <boost/filesystem/operations.hpp>

#include "analyzer/compare/record.h"
#include "analyzer/report/json_report.h"
#include "analyzer/report/regress_report.h"
#include "parsers/facts/text.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/output.h"
#include "tools/cli/parallel.h"
#include "tools/cli/snapshot_input.h"

namespace topotriage {
namespace {

constexpr std::string_view record_name = "expected.json";

// The folder's own report, if that is all it holds. An empty folder must not pass for a machine.
std::string report_of_case(const std::string& folder, const SnapshotLoader& loader) {
  const Diagnosis diagnosis = loader.diagnose_input(folder);
  if (!was_anything_read(diagnosis.machine)) {
    size_t other_files = 0;
    for (const std::string& path : list_directory(folder)) {
      if (base_name(path) == record_name) {
        continue;
      }
      ++other_files;
      if (const auto saved = boost::filesystem::is_symlink(path) ? std::nullopt : read_saved_json(path)) {
        return *saved;
      }
    }
    if (other_files == 0) {
      throw Failure(ErrorType::input_unreadable, "the folder holds no input");
    }
  }
  return json_report(diagnosis);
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
  std::vector<std::string> folders = list_directory(arguments.operands.front());
  std::erase_if(folders, [](const std::string& path) {
    return !is_directory(boost::filesystem::symlink_status(path));
  });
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
