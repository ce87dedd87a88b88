#include "parsers/facts/address.h"

#include "parsers/facts/text.h"

namespace topotriage {

std::optional<Address> parse_address(std::string_view text) {
  constexpr size_t bus_and_device_size = std::string_view("9b:00").size();
  Address address;

  const bool has_function = text.size() > 2 && text[text.size() - 2] == '.';
  if (has_function) {
    if (text.back() < '0' || text.back() > '7') {
      return std::nullopt;
    }
    address.function = static_cast<uint8_t>(text.back() - '0');
    text.remove_suffix(2);
  }
  if (text.size() < bus_and_device_size || text[text.size() - 3] != ':') {
    return std::nullopt;
  }
  const auto bus = parse_hex<uint8_t>(text.substr(text.size() - bus_and_device_size, 2));
  const auto device = parse_hex<uint8_t>(text.substr(text.size() - 2));
  if (!bus || !device || *device > 0x1f) {
    return std::nullopt;
  }
  address.bus = *bus;
  address.device = *device;
  text.remove_suffix(bus_and_device_size);

  if (text.empty()) {
    return has_function ? std::optional(address) : std::nullopt;
  }
  // Four digits at least, or a time of day would pass for an address.
  if (text.size() < 5 || !text.ends_with(':')) {
    return std::nullopt;
  }
  const auto domain = parse_hex<uint32_t>(text.substr(0, text.size() - 1));
  if (!domain) {
    return std::nullopt;
  }
  address.domain = *domain;
  return address;
}

std::string to_string(const Address& address) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", address.domain, address.bus, address.device,
                     address.function);
}

}  // namespace topotriage
