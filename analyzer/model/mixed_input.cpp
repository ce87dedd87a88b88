#include "analyzer/model/mixed_input.h"

#include <algorithm>
#include <map>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string short_host_name(const std::string& name) {
  return is_digit(name.front()) ? name : to_lower(before(name, "."));
}

std::optional<InputError> find_several_hosts(const std::vector<Seen<std::string>>& claims) {
  std::map<std::string, Evidence> hosts;
  for (const Seen<std::string>& claim : claims) {
    if (!claim.value.empty()) {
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
      fmt::format("this is output of several machines ({}), read here as one; give each its own file "
                  "and use `topotriage fleet` or `topotriage diff`",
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

}  // namespace

void check_for_mixed_input(const HostFacts& host, std::vector<InputError>& errors) {
  // A prompt may show a container's name or an alias, so prefixes are compared only with each other.
  for (const auto& error : {find_several_hosts(host.names), find_several_hosts(host.prefixed_names),
                            find_several_captures(host.captures)}) {
    if (error) {
      errors.push_back(*error);
      return;
    }
  }
}

}  // namespace topotriage
