#include "analyzer/model/mixed_input.h"

#include <algorithm>
#include <map>
#include <set>

#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::optional<InputError> find_several_hosts(const std::vector<Seen<std::string>>& claims) {
  std::map<std::string, Evidence> hosts;
  for (const Seen<std::string>& claim : claims) {
    if (!names_no_host(claim.value)) {
      Evidence& first = hosts.try_emplace(short_host_name(claim.value), claim.evidence).first->second;
      first = std::min(first, claim.evidence);
    }
  }
  if (hosts.size() < 2) {
    return std::nullopt;
  }
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const auto& [name, evidence] : hosts) {
    names.push_back(name);
  }
  return InputError{
      ErrorType::input_mixed, hosts.rbegin()->second.source,
      fmt::format("this is output of several machines ({}), read here as one; give each its own file",
                  list_in_words(names, 4))};
}

std::optional<InputError> find_several_captures(std::vector<Evidence> captures) {
  std::ranges::sort(captures);
  std::map<std::string, const Evidence*> first_of_kind;
  for (const Evidence& capture : captures) {
    const auto [first, is_first] = first_of_kind.try_emplace(capture.text, &capture);
    if (!is_first) {
      return InputError{
          ErrorType::input_mixed, capture.source,
          fmt::format("a second capture starts at line {}, after the one in {}; both are read as one "
                      "moment. Compare them with `topotriage diff` or `topotriage fleet`",
                      capture.line.value_or(1), first->second->source)};
    }
  }
  return std::nullopt;
}

std::optional<InputError> find_several_sysfs_copies(const std::vector<PciListing>& listings) {
  std::multiset<std::string> copies;
  for (const PciListing& listing : listings) {
    if (listing.format == PciFormat::sysfs && listing.is_whole) {
      copies.insert(listing.source);
    }
  }
  if (copies.size() < 2) {
    return std::nullopt;
  }
  return InputError{ErrorType::input_mixed, *copies.rbegin(),
                    "a second copy of sysfs; compare machines with `topotriage diff` or `topotriage fleet`"};
}

}  // namespace

void check_for_mixed_input(const Facts& facts, std::vector<InputError>& errors) {
  for (const auto& error : {find_several_hosts(facts.host.names), find_several_captures(facts.host.captures),
                            find_several_sysfs_copies(facts.pci.listings)}) {
    if (error) {
      errors.push_back(*error);
      return;
    }
  }
}

}  // namespace topotriage
