// VPD is a series of tags: the product's name, read-only fields, writable fields, and an end mark.
#include "parsers/formats/pci/vpd.h"

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

uint8_t vpd_byte(std::string_view bytes, size_t offset) {
  return static_cast<uint8_t>(bytes[offset]);
}

std::string without_padding(std::string_view value) {
  return std::string(trim(value.substr(0, value.find('\0'))));
}

// Each field is a keyword of two characters, a length and the data.
bool read_vpd_fields(std::string_view data, Vpd& vpd) {
  constexpr size_t header_size = 3;
  while (data.size() >= header_size) {
    const std::string_view keyword = data.substr(0, 2);
    const size_t size = vpd_byte(data, 2);
    if (header_size + size > data.size()) {
      return false;
    }
    // These two are binary: a checksum, and free space.
    if (keyword == "RV" || keyword == "RW") {
      return true;
    }
    vpd.fields.try_emplace(std::string(keyword), without_padding(data.substr(header_size, size)));
    data.remove_prefix(header_size + size);
  }
  return data.empty();
}

// Says what is wrong, if anything is.
std::optional<std::string_view> read_vpd_tags(std::string_view bytes, Vpd& vpd) {
  while (!bytes.empty() && vpd_byte(bytes, 0) != vpd_end_tag) {
    const uint8_t tag = vpd_byte(bytes, 0);
    if (tag != vpd_name_tag && tag != vpd_read_only_tag && tag != vpd_writable_tag) {
      return "VPD has an unknown tag";
    }
    constexpr size_t header_size = 3;
    if (bytes.size() < header_size) {
      break;
    }
    const size_t size = vpd_byte(bytes, 1) + (size_t{vpd_byte(bytes, 2)} << 8U);
    const std::string_view data = bytes.substr(header_size, size);
    if (tag == vpd_name_tag) {
      vpd.product_name = without_padding(data);
    } else if (!read_vpd_fields(data, vpd)) {
      return "a VPD field runs past its end";
    }
    bytes.remove_prefix(header_size + data.size());
  }
  if (bytes.empty() || vpd_byte(bytes, 0) != vpd_end_tag) {
    return "VPD ends early";
  }
  return std::nullopt;
}

}  // namespace

void decode_vpd(std::string_view bytes, const Evidence& origin, PciFunction& function) {
  // tar stores the file empty, because its size is given as zero.
  if (bytes.empty()) {
    return;
  }
  function.vpd_bytes = std::make_shared<const std::string>(bytes.substr(0, largest_vpd));
  function.vpd = Seen<Vpd>{{}, origin};
  const bool is_blank = vpd_byte(bytes, 0) == 0x00 || vpd_byte(bytes, 0) == 0xff;
  if (!is_blank) {
    if (const auto problem = read_vpd_tags(*function.vpd_bytes, function.vpd->value)) {
      function.damage = Seen<std::string>{std::string(*problem), origin};
    }
  }
  function.vpd->evidence.text = summarize_vpd(function);
}

std::string summarize_vpd(const PciFunction& function) {
  return fmt::format("{}: VPD SN {}, V3 {}", function.address, function.vpd_field("SN").value_or("missing"),
                     function.vpd_field("V3").value_or("missing"));
}

}  // namespace topotriage
