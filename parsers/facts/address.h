#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace topotriage {

// A PCI function. The domain has 32 bits because Intel VMD starts at 0x10000.
struct Address {
  uint32_t domain = 0;
  uint8_t bus = 0;
  uint8_t device = 0;
  uint8_t function = 0;

  auto operator<=>(const Address&) const = default;

  Address function_zero() const { return {domain, bus, device, 0}; }
};

// Reads all of `text` as "0000:9b:00.0", "00000000:9B:00.0", "9b:00.0" or, as in Xid lines, "0000:9b:00".
std::optional<Address> parse_address(std::string_view text);

std::string to_string(const Address& address);

}  // namespace topotriage

template <>
struct fmt::formatter<topotriage::Address> : fmt::formatter<std::string> {
  auto format(const topotriage::Address& address, fmt::format_context& context) const {
    return fmt::formatter<std::string>::format(to_string(address), context);
  }
};
