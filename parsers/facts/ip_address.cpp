#include "parsers/facts/ip_address.h"

#include <string>

#include <arpa/inet.h>

namespace topotriage {

bool is_ip_address(std::string_view text) {
  if (text.size() >= INET6_ADDRSTRLEN || text.find('\0') != std::string_view::npos) {
    return false;
  }
  const std::string terminated(text);
  in6_addr bytes{};
  return inet_pton(AF_INET, terminated.c_str(), &bytes) == 1 ||
         inet_pton(AF_INET6, terminated.c_str(), &bytes) == 1;
}

}  // namespace topotriage
