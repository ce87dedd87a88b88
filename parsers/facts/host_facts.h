#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "parsers/facts/evidence.h"
#include "parsers/facts/time.h"

namespace topotriage {

// One thing that the collector tried to save.
struct CollectedItem {
  std::string path;     // in the bundle
  std::string outcome;  // ok, failed, timed-out, not-installed, absent, unreadable or skipped
  std::optional<int> exit_code;
  std::optional<uint64_t> lines;
  std::string what;  // the command, or the file's path on the machine
  Evidence evidence;
};

struct Manifest {
  std::string source;
  std::map<std::string, Seen<std::string>> values;  // "host", "fm_installed", ...
  std::vector<CollectedItem> items;
};

struct HostClaims {
  std::vector<Seen<std::string>> names;
  std::vector<Seen<std::string>> products;  // DMI product names
  std::vector<Seen<std::string>> bios_versions;
  std::vector<Seen<std::string>> kernel_releases;
  std::vector<Seen<std::string>> kernel_command_lines;
};

// What sources say about the machine as a whole. Every claim is kept; the model picks among them.
struct HostFacts : HostClaims {
  HostClaims logged;  // a log may be older than the capture, so the others come first
  std::vector<Manifest> manifests;
  std::vector<Seen<std::string>> prefixed_names;  // from shell prompts and the prefixes of pdsh and clush
  std::vector<Seen<std::string>> loaded_driver_versions;  // /proc/driver/nvidia/version
  std::vector<Seen<std::vector<std::string>>> module_lists;
  std::vector<Seen<bool>> is_guest;
  std::vector<Evidence> captures;  // the first line of each bundle or bug report
  std::vector<Seen<Moment>> capture_times;
};

}  // namespace topotriage
