#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/compare/snapshot.h"

namespace topotriage {

// The field whose values are "true" and "false" when a device comes or goes.
inline constexpr std::string_view presence_field = "present";

struct Change {
  std::optional<Address> device;  // as it is after, if it is still there; none for the host
  std::string kind;
  std::string name;
  std::string field;
  std::string before;
  std::string after;
  std::optional<Address> port;  // above a device that went away, if the port is still there
  std::string host;             // only where several are compared
};

struct Difference {
  std::vector<Change> changes;
  std::vector<SnapshotFinding> new_findings;
  std::vector<SnapshotFinding> resolved_findings;

  // What one side could not see.
  std::vector<SnapshotFinding> unsettled_findings;  // there before, and not checked after
  std::vector<SnapshotDevice> unseen_devices;       // there before, and perhaps still
  std::set<std::string> unseen_fields;
  std::vector<InputError> errors;  // of both inputs

  size_t fields_compared = 0;
  size_t devices_matched = 0;
  bool is_same_host = false;
  bool has_several_hosts = false;

  bool is_empty() const { return changes.empty() && new_findings.empty() && resolved_findings.empty(); }
};

// Devices are matched by their place in the tree, or by address where a side has no tree. Serials are
// compared only when both sides are the same host.
Difference compare_snapshots(const Snapshot& before, const Snapshot& after);

}  // namespace topotriage
