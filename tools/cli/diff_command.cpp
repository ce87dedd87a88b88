#include "analyzer/compare/diff_hosts.h"
#include "analyzer/report/diff_report.h"
#include "tools/cli/output.h"
#include "tools/cli/snapshot_input.h"

namespace topotriage {
namespace {

int run_diff(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"text", "json", "markdown", "junit"});
  if (arguments.operands.size() != 2) {
    throw Failure(ErrorType::usage, "diff takes two inputs: BEFORE and AFTER");
  }
  const SnapshotLoader loader(arguments);
  const std::vector<Snapshot> before = loader.load_hosts(arguments.operands[0]);
  const std::vector<Snapshot> after = loader.load_hosts(arguments.operands[1]);

  const Difference difference = compare_hosts(before, after);
  const std::string title = fmt::format("{} -> {}", arguments.operands[0], arguments.operands[1]);
  if (format == "json") {
    write_output(arguments, diff_json(difference));
  } else if (format == "markdown") {
    write_output(arguments, diff_markdown(difference, title));
  } else if (format == "junit") {
    write_output(arguments, diff_junit(difference, title));
  } else {
    write_output(arguments, diff_text(difference, title, terminal_style(arguments)));
  }
  if (!difference.is_empty()) {
    return exit_finding;
  }
  return difference.errors.empty() ? exit_ok : exit_inconclusive;
}

}  // namespace

Command diff_command() {
  const Options own = {{"format", "FORMAT", "text (the default), json, markdown or junit"}};
  return {"diff", "BEFORE AFTER", "Show what differs between two machines or two moments",
          own + output_options() + snapshot_options(), run_diff};
}

}  // namespace topotriage
