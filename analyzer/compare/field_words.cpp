#include "analyzer/compare/field_words.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/pci_registers.h"
#include "parsers/facts/text.h"

namespace topotriage {

std::string value_in_words(std::string_view field, const std::string& value) {
  if (field.ends_with("link_width")) {
    return "x" + value;
  }
  if (field == "link_generation") {
    return std::string(speed_of_generation(parse_integer(value).value_or(0)));
  }
  if (contains(field, "port_rate")) {
    return value + " Gb/s";
  }
  if (field == "acs") {
    const auto names = names_of_set_bits(parse_integer<uint32_t>(value, 2).value_or(0), acs_bit_names());
    return names.empty() ? "off" : fmt::format("{}", fmt::join(names, "+"));
  }
  return value == "true" ? "yes" : value == "false" ? "no" : value;
}

std::string field_in_words(std::string_view field) {
  if (field == "link_generation") {
    return "link speed";
  }
  // The part before a dot is a device's name, such as mlx5_0.
  std::string words(field);
  const size_t dot = words.find('.');
  const auto start = words.begin() + static_cast<ptrdiff_t>(dot == std::string::npos ? 0 : dot);
  std::replace_if(start, words.end(), [](char c) { return c == '_' || c == '.'; }, ' ');
  return words;
}

}  // namespace topotriage
