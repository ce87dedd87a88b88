#include "analyzer/model/job/job_hosts.h"

#include <algorithm>

#include "parsers/facts/hostlist.h"
#include "parsers/facts/ip_address.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// A host has a name for each of its networks.
std::string job_host_key(std::string_view name) {
  std::string key = short_host_name(name);
  const size_t dash = key.rfind('-');
  if (dash != std::string::npos) {
    std::string_view suffix = std::string_view(key).substr(dash + 1);
    const std::string_view network = consume_while(suffix, is_lower);
    if ((network == "ib" || network == "eth" || network == "hsn" || network == "opa") && suffix.size() <= 1) {
      key.resize(dash);
    }
  }
  return key;
}

bool is_useless_host_name(std::string_view name) {
  return names_no_host(name) || name.starts_with("127.") || name == "::1" || name == "hostname" ||
         contains(to_lower(name), "xxx") || contains(name, ".x.") || name.ends_with(".x");
}

}  // namespace

void JobHostNames::add(std::string_view name) {
  if (is_useless_host_name(name) || is_ip_address(name)) {
    return;
  }
  const std::string key = job_host_key(name);
  HostName& shortest = shortest_spellings_[key];
  if (shortest.empty() ||
      std::pair(name.size(), name) < std::pair(shortest.size(), std::string_view(shortest))) {
    shortest = name;
  }
  // AWS names a host after its address.
  if (std::string_view digits = key; consume(digits, "ip-")) {
    std::string address(digits);
    std::ranges::replace(address, '-', '.');
    owners_[address].insert(key);
  }
}

void JobHostNames::add_address(const std::string& address, std::string_view host) {
  if (!is_useless_host_name(host)) {
    owners_[address].insert(job_host_key(host));
  }
}

HostName JobHostNames::resolve(std::string_view name) const {
  consume(name, "::ffff:");
  if (is_useless_host_name(name)) {
    return {};
  }
  const auto owners = owners_.find(name);
  if (owners != owners_.end() && owners->second.size() > 1) {
    return {};
  }
  const auto known =
      shortest_spellings_.find(owners != owners_.end() ? *owners->second.begin() : job_host_key(name));
  return known == shortest_spellings_.end() ? HostName(name) : known->second;
}

}  // namespace topotriage
