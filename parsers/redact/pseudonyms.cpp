#include "parsers/redact/pseudonyms.h"

#include <algorithm>
#include <array>

#include <arpa/inet.h>
#include <fmt/format.h>

#include "parsers/facts/hostlist.h"
#include "parsers/facts/ip_address.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

bool is_made_of(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

Identifier kind_of_hex(size_t digits) {
  constexpr size_t in_mac = 12;
  constexpr size_t in_guid = 16;
  constexpr size_t in_infiniband_address = 40;
  if (digits == in_mac || digits == in_infiniband_address) {
    return Identifier::mac;
  }
  return digits == in_guid ? Identifier::guid : Identifier::uuid;
}

// The last `size` digits of the number, with zeros in front.
std::string fixed_digits(size_t number, size_t base, size_t size) {
  constexpr std::string_view symbols = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string digits(size, '0');
  for (size_t i = size; i > 0; --i, number /= base) {
    digits[i - 1] = symbols[number % base];
  }
  return digits;
}

}  // namespace

std::string count_in_words(Identifier kind, size_t count) {
  switch (kind) {
    case Identifier::host:
      return count_of(count, "host name");
    case Identifier::domain:
      return count_of(count, "domain");
    case Identifier::user:
      return count_of(count, "user name");
    case Identifier::ip_address:
      return count_of(count, "IP address", "IP addresses");
    case Identifier::mac:
      return count_of(count, "MAC address", "MAC addresses");
    case Identifier::guid:
      return count_of(count, "GUID or PCIe serial", "GUIDs or PCIe serials");
    case Identifier::uuid:
      return count_of(count, "UUID");
    case Identifier::serial:
      return count_of(count, "serial number");
    case Identifier::file_name:
      break;
  }
  return count_of(count, "word in a file name", "words in file names");
}

Failure too_many_identifiers(const Limit& limit) {
  return {
      ErrorType::limit_exceeded,
      fmt::format("the input holds more than {} distinct identifiers; raise --{}", limit.value, limit.flag)};
}

std::vector<std::string> hosts_in_list(std::string_view list) {
  constexpr size_t most_hosts = 20'000;
  return expand_hostlist(list, most_hosts).value_or(std::vector<std::string>());
}

bool Pseudonyms::is_replaced_host(std::string_view name) const {
  return numbers_.contains({Identifier::host, to_lower(name)});
}

bool Pseudonyms::is_stand_in(std::string_view text) const {
  return stand_ins_.contains(to_lower(text));
}

std::string Pseudonyms::replace(Identifier kind, std::string_view value) {
  std::string stand_in = stand_in_for(kind, value);
  // A host is noted by its parts.
  if (stand_in != value && kind != Identifier::host && kind != Identifier::file_name) {
    replaced_.emplace(value, kind);
    stand_ins_.insert(to_lower(stand_in));
  }
  return stand_in;
}

std::string Pseudonyms::stand_in_for(Identifier kind, std::string_view value) {
  switch (kind) {
    case Identifier::host:
      return host(value);
    case Identifier::domain:
      return name(kind, "domain", value) + ".example";
    case Identifier::user:
      return value == "root" ? "root" : name(kind, "user", value);
    case Identifier::ip_address:
      return ip_address(value);
    case Identifier::mac:
    case Identifier::guid:
    case Identifier::uuid:
      return hex_digits(value);
    case Identifier::serial:
      return serial(value);
    case Identifier::file_name:
      break;
  }
  return fmt::format("name{}", number_of(kind, std::string(value)));
}

size_t Pseudonyms::number_of(Identifier kind, std::string key) {
  size_t& number = numbers_[{kind, std::move(key)}];
  if (numbers_.size() > limit_.value) {
    throw too_many_identifiers(limit_);
  }
  if (number == 0) {
    number = ++counts_[kind];
  }
  return number;
}

std::string Pseudonyms::name(Identifier kind, std::string_view stem, std::string_view value) {
  const size_t digits = kind == Identifier::host ? host_digits_ : 1;
  return *own_names_.insert(fmt::format("{}{:0{}}", stem, number_of(kind, to_lower(value)), digits)).first;
}

// The first label is replaced by itself, so that a short name and a full one still name one machine.
std::string Pseudonyms::host(std::string_view value) {
  if (is_ip_address(value)) {
    return replace(Identifier::ip_address, value);
  }
  if (std::vector<std::string> hosts =
          contains(value, "[") ? hosts_in_list(value) : std::vector<std::string>();
      !hosts.empty()) {
    for (std::string& one : hosts) {
      one = host(one);
    }
    return compress_hostlist(hosts);
  }
  if (value == "localhost" || value == "localhost.localdomain" || std::ranges::none_of(value, is_letter)) {
    return std::string(value);
  }
  const std::string label = name(Identifier::host, "host", before(value, "."));
  replaced_.emplace(before(value, "."), Identifier::host);
  stand_ins_.insert(label);
  const std::string_view domain = after(value, ".");
  return domain.empty() ? label : label + "." + replace(Identifier::domain, domain);
}

// From the ranges that are reserved for benchmarks and for documentation.
std::string Pseudonyms::ip_address(std::string_view value) {
  std::string text(value);
  if (is_made_of(value, "0:.") || value == "::1" || value.starts_with("127.") || value.starts_with("255.")) {
    return text;
  }
  if (std::array<char, sizeof(in6_addr)> bytes{}; inet_pton(AF_INET6, text.c_str(), bytes.data()) == 1) {
    const size_t number = number_of(Identifier::ip_address, {bytes.begin(), bytes.end()});
    return fmt::format("2001:db8::{:x}:{:x}", number >> 16U, number & 0xffffU);
  }
  const size_t number = number_of(Identifier::ip_address, text);
  return fmt::format("198.{}.{}.{}", 18 + (number >> 16U), (number >> 8U) & 0xffU, number & 0xffU);
}

std::string Pseudonyms::hex_digits(std::string_view value) {
  std::string text(value);
  std::string digits = to_lower(value);
  std::erase_if(digits, [](char c) { return !is_hex_digit(c); });
  if (is_made_of(digits, "0") || is_made_of(digits, "f")) {
    return text;
  }
  // As the first byte of a MAC, ee says that no vendor gave it out.
  std::string stand_in = fixed_digits(number_of(kind_of_hex(digits.size()), digits), 16, digits.size());
  stand_in.replace(0, 2, "EE");
  replaced_.emplace(digits, kind_of_hex(digits.size()));
  stand_ins_.insert(to_lower(stand_in));
  if (std::ranges::none_of(value, is_upper)) {
    stand_in = to_lower(stand_in);
  }
  size_t next = 0;
  for (char& c : text) {
    c = is_hex_digit(c) ? stand_in[next++] : c;
  }
  return text;
}

// The kernel log's signatures take only digits for a GPU's serial.
std::string Pseudonyms::serial(std::string_view value) {
  if (is_made_of(value, "0") || value == "N/A") {
    return std::string(value);
  }
  constexpr size_t shortest_decimal = 6;
  const size_t number = number_of(Identifier::serial, std::string(value));
  if (value.size() < shortest_decimal) {
    return fixed_digits(number, 36, value.size());
  }
  return (std::ranges::all_of(value, is_digit) ? "9" : "S") + fixed_digits(number, 10, value.size() - 1);
}

}  // namespace topotriage
