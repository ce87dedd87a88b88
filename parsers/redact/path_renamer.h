#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "parsers/redact/scrubber.h"

namespace topotriage {

// People name files after customers, tickets and machines, so only the usual words of a name are kept. Names
// that differ stay different.
class PathRenamer {
 public:
  // The paths in the collector's manifest are the collector's own, and stay.
  PathRenamer(Scrubber& scrubber, const HostFacts& host);

  // A relative path that cannot lead out of the folder that it is unpacked in.
  std::string rename(std::string_view path);

  // The same for the path of an attribute in sysfs, where the kernel's names stay.
  std::string rename_kernel_path(std::string_view path);

  // All of a link's target is the kernel's.
  std::string rename_link_target(std::string_view target);

 private:
  const std::string& scrubbed(std::string_view name);
  const std::string& renamed(std::string_view name);

  Scrubber& scrubber_;
  std::set<std::string, std::less<>> collectors_names_;
  std::map<std::string, std::string, std::less<>> scrubbed_;
  std::map<std::string, std::string, std::less<>> renamed_;
};

}  // namespace topotriage
