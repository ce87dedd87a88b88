#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "parsers/redact/pseudonyms.h"

namespace topotriage {

// What stands for text that is left out.
inline constexpr std::string_view removal_mark = "~";

struct FoundIdentifier {
  std::string_view text;           // points into the line
  std::optional<Identifier> kind;  // none for text that is only removed
};

// All that its shape or its label gives away in one line. Of two that start at one place, the surer is first.
std::vector<FoundIdentifier> find_identifiers(std::string_view line);

// Only the hosts, users and serials: those have no shape that would give them away elsewhere.
std::vector<FoundIdentifier> find_names(std::string_view line);

}  // namespace topotriage
