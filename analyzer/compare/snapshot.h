#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

// Settings by name, as text. One that the input does not show is left out. Counters are never among them.
using Fields = std::map<std::string, std::string>;

struct SnapshotDevice {
  Address address;
  std::string kind;  // as in the report: "gpu", "nic", "bridge", ...
  std::string name;  // "GPU 4", "mlx5_2"

  // Its place, which outlives a renumbering of buses. Both are empty when the input shows no tree.
  std::string root;  // "0000:97"
  std::string path;  // the device and function at each level: "01.0/00.0/01.0/00.0"

  Fields fields;

  bool operator==(const SnapshotDevice&) const = default;
};

// As in Finding.
struct FindingWords {
  std::string message;
  std::string fix;
  std::vector<std::string> commands;
  std::string boot_argument;
  std::vector<Evidence> evidence;

  bool operator==(const FindingWords&) const = default;
};

struct SnapshotFinding {
  std::string code;
  Severity severity = Severity::info;
  std::vector<Address> devices;
  bool is_root_cause = true;
  Action action = Action::none;
  FindingWords words;
  std::string host;  // only where several are compared

  bool operator==(const SnapshotFinding&) const = default;
};

// How much an input showed, which tells a fault that is gone from one that could not be seen.
struct Coverage {
  std::set<std::string> formats;
  std::set<std::string> settled_codes;    // checks that saw every subject
  std::set<std::string> unchecked_codes;  // checks that saw none, or whose findings were ignored

  auto operator<=>(const Coverage&) const = default;

  void add_check(const CheckTally& tally);
};

// A machine made flat: all that diff, fleet and --baseline compare. Every JSON report holds one, so the names
// and the spelling of fields and values never change.
struct Snapshot {
  std::optional<std::string> host;
  Fields fields;  // the host's own
  std::vector<SnapshotDevice> devices;
  bool shows_all_devices = false;
  bool shows_all_gpus = false;

  Verdict verdict = Verdict::inconclusive;
  std::vector<SnapshotFinding> findings;
  std::map<Address, std::string> slots;  // of a machine with a warning or an error
  Coverage coverage;
  std::vector<InputError> errors;

  bool operator==(const Snapshot&) const = default;

  // Whether a device of this kind would be listed if the machine had it.
  bool would_show(const std::string& kind) const {
    return shows_all_devices || (shows_all_gpus && kind == "gpu");
  }

  const SnapshotDevice* find_device(Address address) const;

  // In order, each once.
  std::vector<std::string> roots() const;
};

// Whether the field tells one unit from another of the same model, as a serial does.
bool is_identity_field(std::string_view field);

// With no verdict and no findings.
Snapshot snapshot_of(const Machine& machine);

// `sources` number the lines of evidence as their files do.
SnapshotFinding snapshot_of(const Finding& finding, const std::vector<Source>& sources = {});
Snapshot snapshot_of(const Diagnosis& diagnosis);

// One for each host, and a nameless one for findings that are of no one host.
std::vector<Snapshot> snapshots_of(const Diagnosis& diagnosis);

// A bundle's logs may name other hosts. Null unless all but one are merely named.
const Snapshot* only_shown_host(const std::vector<Snapshot>& hosts);

// The verdict of a machine that has one more finding.
Verdict worsened(Verdict verdict, Severity severity);

// For a finding that only a comparison makes. False if the policy ignores it.
bool apply_policy(const Policy& policy, SnapshotFinding& finding);

// For each of `roots`, its counterpart among `others`: by rank when both have as many, else by number.
std::map<std::string, std::string> pair_roots(const std::vector<std::string>& roots,
                                              const std::vector<std::string>& others);

}  // namespace topotriage
