#include "parsers/facts/input_error.h"
#include "tools/cli/output.h"

namespace topotriage {

// The text of tools/topotriage-collect, which the build embeds.
extern const std::string_view collector_script;

namespace {

int run_collector(const Arguments& arguments) {
  if (!arguments.operands.empty()) {
    throw Failure(ErrorType::usage, "collector takes no input; it prints the script that makes one");
  }
  write_output(arguments, collector_script);
  return exit_ok;
}

}  // namespace

Command collector_command() {
  return {"collector", "", "Print the collector script, to run with sh on the customer's machine",
          output_options(), run_collector};
}

}  // namespace topotriage
