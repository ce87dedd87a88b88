#pragma once

#include <string_view>

namespace topotriage {

// Whether all of `text` is an IPv4 or IPv6 address: no port, prefix, zone, brackets or IPv4 leading zero.
bool is_ip_address(std::string_view text);

}  // namespace topotriage
