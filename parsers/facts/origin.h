#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parsers/facts/evidence.h"
#include "parsers/facts/time.h"

namespace topotriage {

// As the input spells it: a short name, an FQDN or an address. Empty when the input names none.
using HostName = std::string;

// True of "", of "localhost" and its like, and of the id that a container goes by.
bool names_no_host(std::string_view name);

// Docker names a container's host by twelve hex digits.
bool is_container_id(std::string_view name);

// Who logged a line, when, and where in the input it is.
struct Origin {
  HostName host;
  std::optional<int> rank;
  Moment when;
  Evidence evidence;
};

// Whether `later` is known to follow `earlier` in one boot: by a clock, or else by its place in one file.
bool comes_after(const Origin& later, const Origin& earlier);

}  // namespace topotriage
