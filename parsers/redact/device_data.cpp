#include "parsers/redact/device_data.h"

#include <algorithm>
#include <numeric>

#include "parsers/facts/text.h"
#include "parsers/formats/pci/config_space.h"
#include "parsers/formats/pci/vpd.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr size_t vpd_header_size = 3;  // of a tag and of a field alike

size_t little_endian_16(std::string_view bytes, size_t offset) {
  return static_cast<uint8_t>(bytes[offset]) + (size_t{static_cast<uint8_t>(bytes[offset + 1])} << 8U);
}

// It is stored from its last byte to its first, and is often the NIC's GUID.
void replace_device_serial(std::string& config, size_t offset, Pseudonyms& pseudonyms) {
  constexpr size_t size = 8;
  std::string bytes = config.substr(offset, size);
  const size_t size_present = bytes.size();
  bytes.resize(size);
  std::string digits;
  for (size_t i = size; i > 0; --i) {
    digits += fmt::format("{:02x}", static_cast<uint8_t>(bytes[i - 1]));
  }
  uint64_t stand_in = parse_hex<uint64_t>(pseudonyms.replace(Identifier::guid, digits)).value_or(0);
  for (size_t i = 0; i < size_present; ++i, stand_in >>= 8U) {
    config[offset + i] = static_cast<char>(stand_in & 0xffU);
  }
}

uint8_t sum_of_bytes(std::string_view bytes) {
  return static_cast<uint8_t>(std::accumulate(bytes.begin(), bytes.end(), 0));
}

// Builds the copy from zeros, so that free space and whatever follows a bad part are left behind.
class VpdCopier {
 public:
  VpdCopier(std::string_view original, Scrubber& scrubber)
      : original_(original), copy_(original.size(), '\0'), scrubber_(scrubber) {}

  std::string copy() && {
    for (size_t start = 0; start < original_.size();) {
      copy_[start] = original_[start];
      const auto tag = static_cast<uint8_t>(original_[start]);
      const bool has_fields = tag == vpd_read_only_tag || tag == vpd_writable_tag;
      if ((!has_fields && tag != vpd_name_tag) || start + vpd_header_size > original_.size()) {
        break;
      }
      keep_header(start);
      const size_t data = start + vpd_header_size;
      const size_t end = std::min(data + little_endian_16(original_, start + 1), original_.size());
      if (has_fields) {
        copy_fields(data, end);
      } else {
        copy_value("", data, end);
      }
      start = end;
    }
    return std::move(copy_);
  }

 private:
  void keep_header(size_t start) { copy_.replace(start, vpd_header_size, original_, start, vpd_header_size); }

  void copy_fields(size_t start, size_t end) {
    while (start + vpd_header_size <= end) {
      keep_header(start);
      const std::string_view keyword = original_.substr(start, 2);
      const size_t data = start + vpd_header_size;
      start = data + static_cast<uint8_t>(original_[start + 2]);
      if (start > end || keyword == "RW") {
        return;
      }
      if (keyword == "RV") {
        copy_checksum(data, start);
        return;
      }
      copy_value(keyword, data, start);
    }
  }

  // The sum up to this byte stays what it was: zero, unless the original was wrong.
  void copy_checksum(size_t start, size_t end) {
    if (start < end) {
      copy_[start] = static_cast<char>(sum_of_bytes(original_.substr(0, start + 1)) - sum_of_bytes(copy_));
    }
  }

  void copy_value(std::string_view keyword, size_t start, size_t end) {
    std::string_view padded = original_.substr(start, end - start);
    padded = padded.substr(0, padded.find('\0'));
    std::string value = redact_vpd_value(keyword, trim(padded), scrubber_);
    value.insert(0, padded.size() - trim_left(padded).size(), ' ');
    value.resize(padded.size(), ' ');
    copy_.replace(start, value.size(), value);
  }

  std::string_view original_;
  std::string copy_;
  Scrubber& scrubber_;
};

}  // namespace

std::string redact_config_space(std::string_view bytes, Pseudonyms& pseudonyms) {
  constexpr size_t device_serial_number = 3;
  constexpr size_t header_size = 4;
  std::string config(bytes);
  std::set<size_t> visited;
  size_t offset = conventional_config_size;
  while (offset >= conventional_config_size && offset + header_size <= bytes.size() &&
         visited.insert(offset).second) {
    if (little_endian_16(bytes, offset) == device_serial_number) {
      replace_device_serial(config, offset + header_size, pseudonyms);
    }
    offset = (little_endian_16(bytes, offset + 2) >> 4U) & 0xffcU;
  }
  return config;
}

std::string redact_vpd(std::string_view bytes, Scrubber& scrubber) {
  return VpdCopier(bytes, scrubber).copy();
}

std::string redact_vpd_value(std::string_view keyword, std::string_view value, Scrubber& scrubber) {
  constexpr size_t digits_of_mac = 12;
  Pseudonyms& pseudonyms = scrubber.pseudonyms();
  // The mark of the ConnectX that manages NVSwitches.
  if (value.empty() || contains(value, "SW_MNG")) {
    return scrubber.scrub(value);
  }
  // "MT2340X00001MLNXS0D0F0" is the serial and the function's place on the board.
  if (keyword == "VU") {
    const std::string_view serial = before(value, "MLNX");
    return pseudonyms.replace(Identifier::serial, serial).append(value.substr(serial.size()));
  }
  const bool is_hex = value.size() >= digits_of_mac && std::ranges::all_of(value, is_hex_digit);
  if (is_hex && keyword.starts_with('V')) {
    return pseudonyms.replace(Identifier::uuid, value);
  }
  // Other vendors keep versions in the V fields. The Y fields are the owner's, such as the asset tag.
  static const Pattern version(R"(^\w+(?:\.\w+)+$)");
  static const Pattern dashed_uuid("^[[:xdigit:]-]{36}$");
  if (keyword.starts_with('V') && version.matches(value)) {
    return std::string(value);
  }
  if (keyword == "SN" || keyword.starts_with('Y') || (keyword == "V3" && !dashed_uuid.matches(value))) {
    return pseudonyms.replace(Identifier::serial, value);
  }
  return scrubber.scrub(value);
}

}  // namespace topotriage
