#include "parsers/facts/address.h"

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// A storm has an address in every line, and this is several times quicker than from_chars.
bool read_hex_digits(std::string_view digits, uint32_t& value) {
  for (const char digit : digits) {
    if (!is_hex_digit(digit) || value >> 28 != 0) {
      return false;
    }
    value = (value << 4) | (is_digit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
  }
  return true;
}

}  // namespace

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
  uint32_t bus = 0;
  uint32_t device = 0;
  if (!read_hex_digits(text.substr(text.size() - bus_and_device_size, 2), bus) ||
      !read_hex_digits(text.substr(text.size() - 2), device) || device > 0x1f) {
    return std::nullopt;
  }
  address.bus = static_cast<uint8_t>(bus);
  address.device = static_cast<uint8_t>(device);
  text.remove_suffix(bus_and_device_size);

  if (text.empty()) {
    return has_function ? std::optional(address) : std::nullopt;
  }
  // Four digits at least, or a time of day would pass for an address.
  if (text.size() < 5 || !text.ends_with(':')) {
    return std::nullopt;
  }
  text.remove_suffix(1);
  consume(text, "0x");
  return read_hex_digits(text, address.domain) ? std::optional(address) : std::nullopt;
}

std::string to_string(const Address& address) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", address.domain, address.bus, address.device,
                     address.function);
}

}  // namespace topotriage
