#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "analyzer/pipeline/host_names.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// A machine goes by a few names while it boots or is renamed. With more, it is the log server of the others.
inline constexpr size_t most_aliases = 4;

// Says which host each source is of. A place is a source or a folder above it; "" is the top.
class HostMap {
 public:
  explicit HostMap(const Facts& facts);

  const HostNames& names() const { return names_; }

  // For what names no host itself: that of its capture, else of its file, else the only one in the nearest
  // folder that shows any. Empty if there are several, or none.
  HostName host_of(std::string_view source) const;

  // For a log line with this name in its prefix. Inside a capture, the name is an alias of the capture's
  // host.
  HostName host_of_logged(std::string_view name, std::string_view source) const;

 private:
  // What a capture, or a file outside any capture, calls its host.
  struct Claims {
    std::set<HostName> stated;  // by a manifest, uname and the like
    std::set<HostName> logged;
    std::set<HostName> prefixed;

    HostName choose(bool is_capture) const;
  };

  void learn_spellings(const Facts& facts);
  void find_captures(const Facts& facts);
  void gather_claims(const Facts& facts);
  void note_hosts_of_lines(const Facts& facts);
  void name_places_by_path(const Facts& facts);
  void note_host_below(std::string_view place, const HostName& host);
  std::string owner_of(std::string_view source) const;

  HostNames names_;
  std::set<std::string, std::less<>> captures_;
  std::map<std::string, Claims, std::less<>> claims_;
  std::map<std::string, HostName, std::less<>> named_places_;
  std::set<HostName> hosts_of_captures_;
  std::map<std::string, std::set<HostName>, std::less<>> hosts_below_;
};

}  // namespace topotriage
