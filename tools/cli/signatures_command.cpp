#include <set>

#include <fmt/ranges.h>

#include "parsers/formats/format.h"
#include "parsers/rulebook/rulebook.h"
#include "tools/cli/output.h"
#include "tools/cli/site_rules.h"

namespace topotriage {
namespace {

int run_signatures(const Arguments& arguments) {
  const Rulebook& rulebook = rulebook_given(arguments);
  std::set<std::string_view> cues(rulebook.cues().begin(), rulebook.cues().end());
  cues.insert({"-- Boot ", "-- Reboot --"});
  for (const Format& format : all_formats()) {
    if (format.opening.is_in_logs) {
      cues.insert(format.opening.cues.begin(), format.opening.cues.end());
    }
  }
  write_output(arguments, fmt::format("{}\n", fmt::join(cues, "\n")));
  return exit_ok;
}

}  // namespace

Command signatures_command() {
  return {"signatures", "", "Print the strings that mark a log line as worth reading, for grep -F -f",
          output_options() + rules_options(), run_signatures};
}

}  // namespace topotriage
