#include "parsers/formats/pci/lspci_block.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/formats/pci/config_space.h"
#include "parsers/formats/pci/hex_dump.h"
#include "parsers/formats/pci/lspci_names.h"
#include "parsers/formats/pci/vpd.h"
#include "parsers/formats/remarks.h"

namespace topotriage {
namespace {

// The number after a label, as in "secondary=17" or "Width x16".
template <typename Integer = int>
std::optional<Integer> number_after(std::string_view text, std::string_view label, int base = 10) {
  std::string_view rest = after(text, label);
  return parse_integer<Integer>(consume_while(rest, base == 10 ? is_digit : is_hex_digit), base);
}

// "SrcValid+ TransBlk- ...". Nothing if the line was cut or wrapped before the first `needed` names.
std::optional<uint32_t> parse_lspci_flags(std::string_view text, std::span<const NamedBit> bits,
                                          size_t needed) {
  uint32_t value = 0;
  size_t found = 0;
  for (std::string_view word : split_words(text)) {
    word = without_remarks(word);
    for (const NamedBit& bit : bits) {
      if (word.size() == bit.name.size() + 1 && word.starts_with(bit.name)) {
        value |= word.ends_with('+') ? bit.mask : 0;
        ++found;
      }
    }
  }
  return found >= needed ? std::optional(value) : std::nullopt;
}

std::optional<uint16_t> parse_acs_flags(std::string_view text) {
  const std::optional<uint32_t> flags = parse_lspci_flags(text, acs_bit_names(), acs_bit_names().size());
  return flags ? std::optional(static_cast<uint16_t>(*flags)) : std::nullopt;
}

bool is_flag_register(std::string_view key) {
  return key == "ACSCap" || key == "ACSCtl" || key == "UESta" || key == "UEMsk" || key == "UESvrt" ||
         key == "CESta";
}

// The last may be cut, if it is not the only one.
bool is_run_of_flags(std::string_view text) {
  std::vector<std::string_view> words = split_words(text);
  if (words.size() > 1) {
    words.pop_back();
  }
  return !contains(text, ":") && std::ranges::all_of(words, [](std::string_view word) {
    return word.ends_with('+') || word.ends_with('-');
  });
}

PortType port_type_of_words(std::string_view text) {
  if (contains(text, "Root Port")) {
    return PortType::root_port;
  }
  if (contains(text, "Upstream Port")) {
    return PortType::upstream_port;
  }
  if (contains(text, "Downstream Port")) {
    return PortType::downstream_port;
  }
  if (contains(text, "Root Complex")) {
    return PortType::integrated;
  }
  return contains(text, "Bridge") ? PortType::pci_bridge : PortType::endpoint;
}

// "Speed 32GT/s (ok), Width x16 (ok)"
std::optional<LinkMode> parse_lspci_link(std::string_view text) {
  std::string plain(text);
  std::erase(plain, '*');  // "Width **x8**"
  text = plain;
  const std::optional<int> width = number_after(text, "Width x");
  if (!width) {
    return std::nullopt;
  }
  return LinkMode{generation_of_speed(before(after(text, "Speed "), ",")), *width};
}

}  // namespace

bool LspciBlock::read(const Line& line) {
  std::string_view text = trim_left(line.text);
  if (text.size() > 2) {
    consume(text, "**");  // the whole line in bold
  }
  const std::string_view key = before(text, ":");
  const std::string_view value = trim_left(after(text, ":"));
  if (is_hex_digit(text.front()) && read_config_row(text, config_)) {
    is_past_capabilities_ = true;
  } else if (text.starts_with("!!! Unknown header type 7f")) {
    function_.reads_all_ones = Seen<bool>{true, context_->evidence(line)};
  } else if (text.starts_with("Memory at ")) {
    read_region(std::nullopt, text, line);
  } else if (!continue_flags(text, line) && !read_general(key, value, line) &&
             !read_register(key, value, line) && !read_vpd(text, line)) {
    return false;
  }
  has_end_ = false;
  return true;
}

bool LspciBlock::read_general(std::string_view key, std::string_view value, const Line& line) {
  if (key == "Capabilities" && (value.starts_with('[') || value.starts_with('<'))) {
    read_capability(value, line);
  } else if ((key == "Control" && value.starts_with("I/O")) ||
             (key == "Flags" && contains(value, "devsel"))) {
    is_verbose_ = true;
    read_placement(value, "NUMA node ", "IOMMU group ", line);
  } else if (key == "NUMA node" || key == "IOMMU group") {
    read_placement(line.text, "NUMA node: ", "IOMMU group: ", line);
  } else if (key == "Subsystem") {
    const NamedDevice subsystem = parse_device_name(value);
    function_.subsystem_vendor_id = subsystem.vendor_id;
    function_.subsystem_id = subsystem.device_id;
  } else if (key == "Physical Slot") {
    function_.slot = TextContext::excerpt({value, line.number});
  } else if (key == "Bus" && value.starts_with("primary=")) {
    const auto secondary = number_after<uint8_t>(value, "secondary=", 16);
    const auto subordinate = number_after<uint8_t>(value, "subordinate=", 16);
    if (secondary && subordinate && !function_.buses) {
      function_.buses = {*secondary, *subordinate};
    }
  } else if (key.starts_with("Region ")) {
    read_region(number_after(key, "Region "), value, line);
  } else if (key == "Kernel driver in use" && !value.empty()) {
    keep_first(function_.driver, std::string(TextContext::excerpt({value, line.number})), line);
    is_past_capabilities_ = true;
  } else if (key == "Kernel modules") {
    lists_modules_ = true;
    is_past_capabilities_ = true;
  } else {
    return key == "DeviceName";
  }
  return true;
}

void LspciBlock::read_placement(std::string_view text, std::string_view node_label,
                                std::string_view group_label, const Line& line) {
  if (!function_.numa_node) {
    function_.numa_node = number_after(text, node_label);
  }
  if (const std::optional<int> group = number_after(text, group_label)) {
    keep_first(function_.iommu_group, *group, line);
  }
}

// -v prints no region numbers. Regions among the capabilities are those of VFs.
void LspciBlock::read_region(std::optional<int> number, std::string_view value, const Line& line) {
  const int bar = number.value_or(next_bar_);
  next_bar_ = std::min(bar, 5) + (contains(value, "64-bit") ? 2 : 1);
  if (has_capabilities_ || !contains(value, "Memory at ") || bar > 5) {
    return;
  }
  keep_first(function_.unassigned_bars, {}, line);
  if (contains(value, "<unassigned>") || contains(value, "<ignored>")) {
    if (function_.unassigned_bars->value.empty()) {
      function_.unassigned_bars->evidence = context_->evidence(line);
    }
    function_.unassigned_bars->value.push_back(bar);
  }
}

void LspciBlock::read_capability(std::string_view value, const Line& line) {
  const std::string_view name = after(value, "] ");
  if (!function_.reads_all_ones) {
    function_.reads_all_ones = Seen<bool>{false, {}};
  }
  has_capabilities_ = true;
  if (value.starts_with("<access denied>")) {
    was_access_denied_ = true;
  } else if (name.starts_with("<chain")) {
    function_.damage = Seen<std::string>{"its capability list is broken or loops", context_->evidence(line)};
  } else if (name.starts_with("Express ") && contains(name, ",") && !function_.port_type) {
    function_.port_type = port_type_of_words(name);
  } else if (name.starts_with("Address Translation Service")) {
    keep_first(function_.ats, Ats{true, false}, line);
  }
  // A capability past the first 256 bytes, after one within them, shows that grep has left their headings.
  is_verbose_ = is_verbose_ || (function_.port_type && number_after(value, "[", 16) >= 0x100);
  lists_acs_ = lists_acs_ || name.starts_with("Access Control Services");
  lists_aer_ = lists_aer_ || name.starts_with("Advanced Error Reporting");
}

bool LspciBlock::read_register(std::string_view key, std::string_view value, const Line& line) {
  if (key == "LnkCap" || key == "LnkSta") {
    if (const std::optional<LinkMode> mode = parse_lspci_link(value)) {
      keep_first(key == "LnkCap" ? function_.link_limit : function_.link, *mode, line);
    }
  } else if (key == "SltSta") {
    function_.is_slot_occupied = contains(value, "PresDet+");
  } else if (is_flag_register(key)) {
    const bool is_first =
        flags_.try_emplace(std::string(key), FlagRegister{std::string(value), context_->evidence(line)})
            .second;
    open_flags_ = is_first ? key : "";
    open_flags_line_ = line.number;
  } else if (key == "ATSCtl") {
    function_.ats = Seen<Ats>{{true, contains(value, "Enable+")}, context_->evidence(line)};
  } else if (key == "IOVCtl" || key == "Initial VFs" || key == "VF offset") {
    read_sriov(line.text);
  } else {
    return false;
  }
  return true;
}

bool LspciBlock::continue_flags(std::string_view text, const Line& line) {
  constexpr size_t longest_register = 1000;
  const auto flags = flags_.find(open_flags_);
  if (flags == flags_.end() || line.number != open_flags_line_ + 1 || !is_run_of_flags(text) ||
      flags->second.text.size() > longest_register) {
    return false;
  }
  FlagRegister& open = flags->second;
  if (open_flags_ == "UESta" && !contains(open.text, "+") && contains(text, "+")) {
    open.evidence = context_->evidence(line);
  }
  const bool is_inside_word = !open.text.ends_with('+') && !open.text.ends_with('-');
  open.text.append(is_inside_word ? "" : " ").append(text);
  open_flags_line_ = line.number;
  return true;
}

void LspciBlock::decode_acs() {
  const auto control = flags_.find("ACSCtl");
  const auto supported = flags_.find("ACSCap");
  if (const auto bits = control == flags_.end() ? std::nullopt : parse_acs_flags(control->second.text)) {
    const auto supported_bits =
        supported == flags_.end() ? std::nullopt : parse_acs_flags(supported->second.text);
    function_.acs = Seen<Acs>{{true, supported_bits.value_or(acs_bit::all), *bits}, control->second.evidence};
  }
}

void LspciBlock::decode_aer() {
  const auto status = flags_.find("UESta");
  const auto corrected = flags_.find("CESta");
  if (status == flags_.end() || corrected == flags_.end()) {
    return;
  }
  const auto uncorrectable_bits = [](const FlagRegister& flags) {
    return parse_lspci_flags(flags.text, uncorrectable_error_names(), 0).value_or(0);
  };
  const auto mask = flags_.find("UEMsk");
  const uint32_t uncorrected =
      uncorrectable_bits(status->second) & ~(mask == flags_.end() ? 0 : uncorrectable_bits(mask->second));
  if (const auto bits = parse_lspci_flags(corrected->second.text, correctable_error_names(),
                                          correctable_error_names().size())) {
    function_.aer =
        Seen<AerStatus>{{true, *bits, uncorrected}, (uncorrected != 0 ? status : corrected)->second.evidence};
  }
}

void LspciBlock::read_sriov(std::string_view text) {
  are_vfs_enabled_ = are_vfs_enabled_ || contains(text, "Enable+");
  sriov_.count = number_after<uint16_t>(text, "Number of VFs: ").value_or(sriov_.count);
  sriov_.offset = number_after<uint16_t>(text, "VF offset: ").value_or(sriov_.offset);
  sriov_.stride = number_after<uint16_t>(text, "stride: ").value_or(sriov_.stride);
  sriov_.device_id = number_after<uint16_t>(text, "Device ID: ", 16).value_or(sriov_.device_id);
}

// "Product Name: ...", then lines such as "[SN] Serial number: MT2340X00001".
bool LspciBlock::read_vpd(std::string_view text, const Line& line) {
  constexpr size_t longest_value = 255;
  const std::string_view value = trim(after(text, ":")).substr(0, longest_value);
  if (has_capabilities_ && text.starts_with("Product Name:")) {
    keep_first(function_.vpd, Vpd{std::string(value), {}}, line);
    return true;
  }
  if (text.size() < 5 || text[0] != '[' || !is_upper(text[1]) || text.substr(3, 2) != "] " ||
      !contains(text, ":")) {
    return false;
  }
  const std::string keyword(text.substr(1, 2));
  keep_first(function_.vpd, {}, line);
  if (keyword != "RV" && keyword != "RW") {
    function_.vpd->value.fields.try_emplace(keyword, value);
  }
  return true;
}

void LspciBlock::mark_absent_capabilities() {
  const auto absent = [&](std::string_view name) {
    return Evidence{function_.evidence.source, function_.evidence.line,
                    fmt::format("{}: no {} capability", function_.address, name)};
  };
  if (!lists_acs_ && !function_.acs) {
    function_.acs = Seen<Acs>{{}, absent("ACS")};
  }
  if (!function_.ats) {
    function_.ats = Seen<Ats>{{}, absent("ATS")};
  }
  if (!lists_aer_ && !function_.aer) {
    function_.aer = Seen<AerStatus>{{}, absent("AER")};
  }
  function_.port_type = function_.port_type.value_or(PortType::conventional);
}

PciFunction LspciBlock::finish() && {
  decode_acs();
  decode_aer();
  const bool shows_all_capabilities = is_verbose_ && (has_end_ || is_past_capabilities_) &&
                                      has_capabilities_ && !was_access_denied_ && !function_.damage;
  if (shows_all_capabilities) {
    mark_absent_capabilities();
  }
  if (are_vfs_enabled_) {
    function_.sriov = sriov_;
  }
  if (function_.vpd) {
    function_.vpd->evidence.text = summarize_vpd(function_);
  }
  const bool shows_all_regions = is_verbose_ && (has_end_ || is_past_capabilities_ || has_capabilities_);
  if (!shows_all_regions && function_.unassigned_bars && function_.unassigned_bars->value.empty()) {
    function_.unassigned_bars.reset();
  }
  if (!function_.driver && (lists_modules_ || (is_verbose_ && has_successor_))) {
    function_.driver = Seen<std::string>{"", function_.evidence};
  }
  // lspci decoded its text from these same bytes, and the text makes better evidence.
  if (!config_.empty()) {
    PciFunction decoded = decode_config_space(function_.address, config_, function_.evidence);
    if (shows_all_capabilities) {
      decoded.damage.reset();
    }
    function_.fill_gaps_from(decoded);
  }
  return std::move(function_);
}

}  // namespace topotriage
