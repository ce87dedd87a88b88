#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "tools/generator/server.h"

// What config space, sysfs and lspci must agree on.
namespace topotriage::generator {

struct NamedBit {
  std::string_view name;
  int bit;
  bool fatal = false;  // by the default severity
};

// The AER bits that lspci prints, in its order. The kernel's names are the same but for the last correctable.
constexpr NamedBit correctable_bits[] = {{"RxErr", 0},    {"BadTLP", 6},   {"BadDLLP", 7},
                                         {"Rollover", 8}, {"Timeout", 12}, {"AdvNonFatalErr", 13}};
constexpr NamedBit uncorrectable_bits[] = {{"DLP", 4, true},  {"SDES", 5, true},  {"TLP", 12},
                                           {"FCP", 13, true}, {"CmpltTO", 14},    {"CmpltAbrt", 15},
                                           {"UnxCmplt", 16},  {"RxOF", 17, true}, {"MalfTLP", 18, true},
                                           {"ECRC", 19},      {"UnsupReq", 20},   {"ACSViol", 21}};
constexpr NamedBit acs_bits[] = {{"SrcValid", 0},    {"TransBlk", 1},   {"ReqRedir", 2},   {"CmpltRedir", 3},
                                 {"UpstreamFwd", 4}, {"EgressCtrl", 5}, {"DirectTrans", 6}};

// In GT/s, by PCIe generation.
constexpr std::array<std::string_view, 7> link_speeds = {"", "2.5", "5", "8", "16", "32", "64"};

constexpr int express_offset = 0x60;
constexpr int vpd_offset = 0x48;

enum class Extended { aer = 0x01, serial_number = 0x03, acs = 0x0d, ats = 0x0f, sriov = 0x10 };

struct ExtendedCapability {
  Extended id;
  int offset;
};

// In the order of the list.
std::vector<ExtendedCapability> extended_capabilities(const Device& device);

// The ACS bits that the function implements; nothing when it has no such capability.
std::optional<uint16_t> acs_capability(const Device& device);

int revision(const Device& device);
std::string config_space(const Device& device);
std::string vpd_product_name(const Device& device);
std::string vpd_bytes(const Device& device);

}  // namespace topotriage::generator
