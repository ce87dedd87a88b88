#include "analyzer/pipeline/host_map.h"

#include <vector>

#include "analyzer/pipeline/path_hosts.h"
#include "parsers/facts/text.h"
#include "parsers/formats/host/manifest.h"

namespace topotriage {
namespace {

// From the source itself up to "".
std::vector<std::string_view> places_above(std::string_view source) {
  std::vector<std::string_view> places = {source};
  while (!source.empty()) {
    const size_t slash = source.rfind('/');
    source = source.substr(0, slash == std::string_view::npos ? 0 : slash);
    places.push_back(source);
  }
  return places;
}

std::string without_final_slash(std::string_view folder) {
  return std::string(folder.substr(0, folder.size() - (folder.ends_with('/') ? 1 : 0)));
}

std::set<std::string_view> sources_of_logs(const LogFacts& logs) {
  std::set<std::string_view> sources(logs.shared_files.begin(), logs.shared_files.end());
  for (const LogEvent& event : logs.events) {
    sources.insert(event.first.evidence.source);
  }
  for (const LogStretch& stretch : logs.stretches) {
    sources.insert(stretch.first.evidence.source);
  }
  return sources;
}

}  // namespace

HostName HostMap::Claims::choose(bool is_capture) const {
  if (!stated.empty()) {
    return *stated.begin();
  }
  if (logged.size() == 1) {
    return *logged.begin();
  }
  if (!prefixed.empty()) {
    return *prefixed.begin();
  }
  return is_capture && !logged.empty() && logged.size() <= most_aliases ? *logged.begin() : HostName();
}

HostMap::HostMap(const Facts& facts) {
  learn_spellings(facts);
  find_captures(facts);
  gather_claims(facts);
  for (const auto& [place, claims] : claims_) {
    const HostName host = claims.choose(captures_.contains(place));
    if (host.empty()) {
      continue;
    }
    named_places_[place] = host;
    note_host_below(place, host);
    if (captures_.contains(place)) {
      hosts_of_captures_.insert(host);
    }
  }
  note_hosts_of_lines(facts);
  name_places_by_path(facts);
}

void HostMap::learn_spellings(const Facts& facts) {
  for (const Seen<std::string>& name : facts.host.names) {
    names_.add(name.value, /*is_stated=*/true);
  }
  for (const Seen<std::string>& name : facts.host.prefixed_names) {
    names_.add(name.value);
  }
  for (const auto& [name, logs] : facts.logs) {
    names_.add(name);
  }
  for (const PrefixedFacts& part : facts.prefixed) {
    for (const HostName& name : part.each_host()) {
      names_.add(name);
    }
    for (const auto& [name, logs] : part.facts.logs) {
      names_.add(name);
    }
  }
}

// A bundle or a sosreport is a folder, and a bug report is a file.
void HostMap::find_captures(const Facts& facts) {
  const auto add_folder_before = [&](std::string_view source, std::string_view marker) {
    if (contains(source, marker)) {
      captures_.insert(without_final_slash(before(source, marker)));
    }
  };
  for (const Evidence& capture : facts.host.captures) {
    if (path_ends_with(capture.source, manifest_name)) {
      add_folder_before(capture.source, manifest_name);
    } else {
      captures_.insert(capture.source);
    }
  }
  for (const Seen<std::string>& name : facts.host.names) {
    add_folder_before(name.evidence.source, "proc/sys/kernel/hostname");
  }
  for (const Source& source : facts.sources) {
    add_folder_before(source.name, "sos_commands/");
  }
}

// The innermost capture that holds the source; else the source itself.
std::string HostMap::owner_of(std::string_view source) const {
  for (const std::string_view place : places_above(source)) {
    if (captures_.contains(place)) {
      return std::string(place);
    }
  }
  return std::string(source);
}

void HostMap::gather_claims(const Facts& facts) {
  const auto claim = [&](std::set<HostName> Claims::* kind, std::string_view name, std::string_view source) {
    if (const HostName host = names_.resolve(name); !host.empty()) {
      (claims_[owner_of(source)].*kind).insert(host);
    }
  };
  for (const Seen<std::string>& name : facts.host.names) {
    claim(&Claims::stated, name.value, name.evidence.source);
  }
  for (const Seen<std::string>& name : facts.host.prefixed_names) {
    claim(&Claims::prefixed, name.value, name.evidence.source);
  }
  for (const Seen<std::string>& name : facts.host.logged.names) {
    claim(&Claims::logged, name.value, name.evidence.source);
  }
  for (const auto& [name, logs] : facts.logs) {
    for (const std::string_view source : sources_of_logs(logs)) {
      claim(&Claims::logged, name, source);
    }
  }
}

void HostMap::note_hosts_of_lines(const Facts& facts) {
  for (const auto& [name, logs] : facts.logs) {
    for (const std::string_view source : sources_of_logs(logs)) {
      note_host_below(source, names_no_host(name) ? HostName() : host_of_logged(name, source));
    }
  }
  for (const PrefixedFacts& part : facts.prefixed) {
    for (const HostName& name : part.each_host()) {
      note_host_below(part.source, names_.resolve(name));
    }
  }
}

// Only where the content names no host.
void HostMap::name_places_by_path(const Facts& facts) {
  std::set<std::string> nameless;
  const auto add_places_of = [&](std::string_view source) {
    if (const std::string owner = owner_of(source); !hosts_below_.contains(owner)) {
      for (const std::string_view place : places_above(owner)) {
        if (!hosts_below_.contains(place)) {
          nameless.emplace(place);
        }
      }
    }
  };
  for (const Source& source : facts.sources) {
    if (!source.formats.empty()) {
      add_places_of(source.name);
    }
  }
  for (const PciListing& listing : facts.pci.listings) {
    add_places_of(listing.source);
  }
  const std::set<HostName> known = hosts_below_[""];
  for (const auto& [place, name] : hosts_named_by_paths(nameless, known)) {
    named_places_[place] = names_.resolve(name);
    note_host_below(place, names_.resolve(name));
  }
}

void HostMap::note_host_below(std::string_view place, const HostName& host) {
  if (!host.empty()) {
    for (const std::string_view above : places_above(place)) {
      hosts_below_[std::string(above)].insert(host);
    }
  }
}

HostName HostMap::host_of(std::string_view source) const {
  const std::string owner = owner_of(source);
  for (const std::string_view place : places_above(owner)) {
    if (const auto named = named_places_.find(place); named != named_places_.end()) {
      return named->second;
    }
    if (const auto below = hosts_below_.find(place); below != hosts_below_.end()) {
      return below->second.size() == 1 ? *below->second.begin() : HostName();
    }
  }
  return {};
}

HostName HostMap::host_of_logged(std::string_view name, std::string_view source) const {
  HostName host = names_.resolve(name);
  if (host.empty()) {
    return host_of(source);
  }
  const std::string owner = owner_of(source);
  const auto named = named_places_.find(owner);
  const auto claims = claims_.find(owner);
  const bool is_alias = captures_.contains(owner) && named != named_places_.end() &&
                        claims != claims_.end() && claims->second.logged.size() <= most_aliases &&
                        (!hosts_of_captures_.contains(host) || claims->second.logged.size() == 1);
  return is_alias ? named->second : host;
}

}  // namespace topotriage
