#include <set>

#include "parsers/bundle/format_table.h"
#include "tools/cli/output.h"

namespace topotriage {
namespace {

int run_signatures(const Arguments& arguments) {
  std::set<std::string_view> cues;
  for (const TextFormat& format : text_formats()) {
    cues.insert(format.cues.begin(), format.cues.end());
  }
  write_output(arguments, fmt::format("{}\n", fmt::join(cues, "\n")));
  return exit_ok;
}

}  // namespace

Command signatures_command() {
  return {"signatures", "", "Print the strings that mark a log line as worth reading, for grep -F -f",
          output_options(), run_signatures};
}

}  // namespace topotriage
