#include "parsers/formats/pci/hex_dump.h"

#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/pci/config_space.h"

namespace topotriage {
namespace {

constexpr unsigned hex_digit_value(char c) {
  return static_cast<unsigned>(is_digit(c) ? c - '0' : (c | ' ') - 'a' + 10);
}

}  // namespace

bool read_config_row(std::string_view text, std::string& config) {
  const std::string_view digits = consume_while(text, is_hex_digit);
  consume(text, ":");
  const std::optional<size_t> offset = digits.size() >= 2 ? parse_hex<size_t>(digits) : std::nullopt;
  std::array<char, 16> row{};
  if (!offset || *offset % row.size() != 0 || *offset >= extended_config_size || !text.starts_with(' ')) {
    return false;
  }
  for (char& byte : row) {
    text = trim_left(text);
    if (text.size() < 2 || !is_hex_digit(text[0]) || !is_hex_digit(text[1])) {
      return false;
    }
    byte = static_cast<char>((hex_digit_value(text[0]) << 4U) | hex_digit_value(text[1]));
    text.remove_prefix(2);
  }
  if (*offset == config.size()) {
    config.append(row.data(), row.size());
  }
  return true;
}

}  // namespace topotriage
