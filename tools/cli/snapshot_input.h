#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analyzer/compare/snapshot.h"
#include "tools/cli/command.h"

namespace topotriage {

// Turns any input, or a saved JSON report, into a snapshot. Several threads may use one at once.
class SnapshotLoader {
 public:
  explicit SnapshotLoader(const Arguments& arguments);

  // A snapshot for each host; or the typed errors, if nothing could be read.
  std::variant<std::vector<Snapshot>, std::vector<InputError>> try_load(const std::string& input) const;

  // Throws Failure instead.
  std::vector<Snapshot> load_hosts(const std::string& input) const;

  // Throws it too if the input shows several machines.
  Snapshot load(const std::string& input) const;

  // The diagnosis, or the text of a saved JSON report if that is all the input holds. Throws Failure if it
  // holds several.
  std::variant<Diagnosis, std::string> read(const std::string& input) const;

 private:
  Limits limits_;
  const Rulebook* rulebook_;
  Policy policy_;
  std::optional<bool> virtualization_;
};

inline constexpr std::string_view record_name = "expected.json";

// The options that a SnapshotLoader obeys.
Options snapshot_options();

// The whole file. Throws Failure.
std::string read_whole_file(const std::string& path);

// The paths in a directory, sorted, without those whose names start with a dot. Throws Failure.
std::vector<std::string> list_directory(const std::string& path);

}  // namespace topotriage
