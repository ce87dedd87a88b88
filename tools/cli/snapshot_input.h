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

  // The typed errors, if nothing could be read.
  std::variant<Snapshot, std::vector<InputError>> try_load(const std::string& input) const;

  // Throws Failure instead.
  Snapshot load(const std::string& input) const;

  Diagnosis diagnose_input(const std::string& input) const;

 private:
  Limits limits_;
  Policy policy_;
  std::optional<bool> virtualization_;
};

// The options that a SnapshotLoader obeys.
Options snapshot_options();

// The whole file. Throws Failure.
std::string read_whole_file(const std::string& path);

// The file's text, if it is a JSON report or a recorded result of ours.
std::optional<std::string> read_saved_json(const std::string& path);

// The paths in a directory, sorted, without those whose names start with a dot. Throws Failure.
std::vector<std::string> list_directory(const std::string& path);

}  // namespace topotriage
