#pragma once

#include <optional>
#include <string_view>

#include "analyzer/report/explain_codes.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// For a start-up error's number, or its name in any case; nothing for any other.
std::optional<CodeExplanation> explain_cuda_error(const Rulebook& rulebook, std::string_view number_or_name);

}  // namespace topotriage
