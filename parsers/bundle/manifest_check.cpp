#include "parsers/bundle/manifest_check.h"

#include "parsers/facts/text.h"
#include "parsers/formats/host/manifest.h"

namespace topotriage {
namespace {

bool was_unprivileged(const Manifest& manifest) {
  const auto privileged = manifest.values.find("privileged");
  return privileged != manifest.values.end() && privileged->second.value == "no";
}

void check_outcome(const CollectedItem& item, const std::string& source, const Manifest& manifest,
                   Facts& facts) {
  if (item.outcome == "timed-out") {
    facts.add_error({ErrorType::collection_failed, source, fmt::format("{} timed out", item.what)});
  } else if (item.outcome == "unreadable" || (item.path == "sys" && item.outcome == "failed")) {
    facts.add_error({was_unprivileged(manifest) ? ErrorType::privilege_missing : ErrorType::collection_failed,
                     source, fmt::format("{} could not be saved", item.what)});
  }
}

// A command need not notice that its disk is full, and the collector counts only what was written.
void check_was_written(const CollectedItem& item, const std::string& source, bool ends_inside_line,
                       Facts& facts) {
  if (!item.path.starts_with("commands/") || (item.outcome != "ok" && item.outcome != "failed")) {
    return;
  }
  const bool is_smi = item.path.starts_with("commands/nvidia-smi-query.txt") ||
                      item.path.starts_with("commands/nvidia-smi-topo");
  const bool was_not_copied = item.outcome == "failed" && item.exit_code == 0;
  if (was_not_copied || ends_inside_line || (is_smi && item.lines == 0U)) {
    facts.add_error({ErrorType::collection_failed, source,
                     fmt::format("the output of {} was not saved whole; was the disk full?", item.what)});
  }
}

void check_still_whole(const CollectedItem& item, const std::string& source,
                       const std::map<std::string, uint64_t>& line_counts, Facts& facts) {
  if (item.lines.value_or(0) == 0) {
    return;
  }
  const auto found = line_counts.find(source);
  if (found == line_counts.end()) {
    facts.add_error(
        {ErrorType::input_truncated, source, "the collector saved this file, but it is not in the input"});
  } else if (found->second < *item.lines) {
    facts.add_error(
        {ErrorType::input_truncated, source,
         fmt::format("{} are left of the {} that the collector saved",
                     count_of(found->second, item.path == "sys" ? "whole file" : "line"), *item.lines)});
  }
}

}  // namespace

void check_against_manifests(const std::map<std::string, uint64_t>& line_counts,
                             const std::set<std::string>& unfinished_texts, Facts& facts) {
  for (const Manifest& manifest : facts.host.manifests) {
    if (was_unprivileged(manifest)) {
      facts.add_error({ErrorType::privilege_missing, manifest.source,
                       "collected without root, so config space, VPD and some logs are missing"});
    }
    const bool is_in_bundle = path_ends_with(manifest.source, manifest_name);
    const std::string folder =
        is_in_bundle ? manifest.source.substr(0, manifest.source.size() - manifest_name.size()) : "";
    for (const CollectedItem& item : manifest.items) {
      check_outcome(item, folder + item.path, manifest, facts);
      if (is_in_bundle) {
        check_was_written(item, folder + item.path, unfinished_texts.contains(folder + item.path), facts);
        check_still_whole(item, folder + item.path, line_counts, facts);
      }
    }
  }
}

}  // namespace topotriage
