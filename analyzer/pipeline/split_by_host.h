#pragma once

#include <map>

#include "parsers/facts/facts.h"

namespace topotriage {

// The facts of each host, with the sources and errors that bear on it. There is at least one entry. What
// cannot be given to a host is under "", where it clears no other host's fault.
std::map<HostName, Facts> split_by_host(Facts facts);

}  // namespace topotriage
