#pragma once

#include <string>
#include <string_view>

#include "parsers/facts/facts.h"

namespace topotriage {

inline constexpr size_t config_header_size = 64;
inline constexpr size_t conventional_config_size = 256;
inline constexpr size_t extended_config_size = 4096;

// What the bytes say of a function. What they do not reach stays unknown, and `damage` says why if they
// make no sense. `origin` is where they were read; each fact gets a text of its own.
PciFunction decode_config_space(Address address, std::string_view bytes, const Evidence& origin);

// Without root a read ends after the header, and tar pads it with zeros.
bool lacks_privileged_part(std::string_view config);

// One `privilege-missing` if any config space in the listing was read without root.
void report_unprivileged_config(const PciListing& listing, Facts& facts);

}  // namespace topotriage
