#include <fmt/format.h>

#include "parsers/facts/input_error.h"
#include "parsers/facts/text.h"
#include "tools/cli/output.h"
#include "tools/cli/site_rules.h"

namespace topotriage {
namespace {

int run_rules(const Arguments& arguments) {
  if (arguments.operands.empty()) {
    throw Failure(ErrorType::usage, "`rules` takes the rule files to check");
  }
  const Rulebook& rulebook = rulebook_with(arguments.operands);
  for (const std::string& path : arguments.operands) {
    size_t entries = 0;
    size_t examples = 0;
    std::vector<std::string> codes;
    for (const Rule& entry : rulebook.entries()) {
      if (entry.is_site && entry.file == path) {
        ++entries;
        examples += entry.matches.size() + entry.near_misses.size();
        if (!entry.meaning.empty()) {
          codes.emplace_back(entry.code.name);
        }
      }
    }
    write_standard_output(fmt::format("{}: {}, {} passed{}\n", path, count_of(entries, "entry", "entries"),
                                      count_of(examples, "example"),
                                      codes.empty() ? "" : "; it defines " + list_in_words(codes)));
  }
  return exit_ok;
}

}  // namespace

Command rules_command() {
  return {"rules", "FILE...", "Check a site's rule files, and run their examples", {}, run_rules};
}

}  // namespace topotriage
