#pragma once

#include <map>
#include <set>
#include <string>

#include "parsers/facts/origin.h"

namespace topotriage {

// Which of these files and folders are named after a host, as "node07/" and "dmesg-node07.txt" are. A name
// counts if it is that of a `known` host but for its numbers, or if it sounds like a host's and another path
// has it with other numbers.
std::map<std::string, HostName> hosts_named_by_paths(const std::set<std::string>& paths,
                                                     const std::set<HostName>& known);

}  // namespace topotriage
