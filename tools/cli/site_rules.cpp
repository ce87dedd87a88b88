#include "tools/cli/site_rules.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "analyzer/pipeline/rule_examples.h"
#include "parsers/rulebook/rule_loader.h"
#include "tools/cli/snapshot_input.h"

namespace topotriage {
namespace {

RuleFile read_rule_file(const std::string& path) {
  try {
    return {path, read_whole_file(path)};
  } catch (const Failure& failure) {
    throw Failure(ErrorType::usage, failure.what());
  }
}

std::shared_ptr<const Rulebook> load_and_try_rules(const std::vector<std::string>& paths) {
  std::vector<RuleFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) {
    // The config file and the command line may both name one.
    if (std::ranges::count(files, path, &RuleFile::name) == 0) {
      files.push_back(read_rule_file(path));
    }
  }
  std::shared_ptr<const Rulebook> rulebook = load_site_rules(builtin_rulebook(), files);
  for (const Rule& entry : rulebook->entries()) {
    if (const auto failure = entry.is_site ? failed_example(entry, *rulebook) : std::nullopt) {
      throw Failure(ErrorType::usage, *failure);
    }
  }
  return rulebook;
}

}  // namespace

Options rules_options() {
  return {{"rules", "FILE", "use a site's own rules too; may be repeated"}};
}

const Rulebook& rulebook_with(const std::vector<std::string>& paths) {
  static std::map<std::vector<std::string>, std::shared_ptr<const Rulebook>> loaded;
  static std::mutex mutex;
  if (paths.empty()) {
    return builtin_rulebook();
  }
  const std::scoped_lock lock(mutex);
  std::shared_ptr<const Rulebook>& rulebook = loaded[paths];
  if (!rulebook) {
    rulebook = load_and_try_rules(paths);
  }
  return *rulebook;
}

const Rulebook& rulebook_given(const Arguments& arguments) {
  return rulebook_with(arguments.values("rules"));
}

}  // namespace topotriage
