#pragma once

#include <string>
#include <string_view>

#include "parsers/redact/scrubber.h"

// Identifiers in a PCI function's binary data. Each result is as long as the original, and as sound or
// damaged.
namespace topotriage {

std::string redact_config_space(std::string_view bytes, Pseudonyms& pseudonyms);

std::string redact_vpd(std::string_view bytes, Scrubber& scrubber);

// The value of one field, without padding. The same goes for lspci's text of it.
std::string redact_vpd_value(std::string_view keyword, std::string_view value, Scrubber& scrubber);

}  // namespace topotriage
