#pragma once

#include <string_view>

#include "parsers/facts/pci_facts.h"

namespace topotriage {

inline constexpr size_t largest_vpd = 32768;

inline constexpr uint8_t vpd_name_tag = 0x82;
inline constexpr uint8_t vpd_read_only_tag = 0x90;
inline constexpr uint8_t vpd_writable_tag = 0x91;
inline constexpr uint8_t vpd_end_tag = 0x78;

// Sets the function's `vpd` and `vpd_bytes`. Fields before a bad part are kept, and `damage` names that part.
void decode_vpd(std::string_view bytes, const Evidence& origin, PciFunction& function);

// One line for the fields that identify a NIC, so that evidence shows them.
std::string summarize_vpd(const PciFunction& function);

}  // namespace topotriage
