#pragma once

#include <functional>
#include <string_view>

#include "parsers/redact/kept_input.h"

namespace topotriage {

// Whether the copy holds the file that a manifest names by this path.
using IsKept = std::function<bool(std::string_view path)>;

// The second pass over one text file: appends its lines to `output`, with their identifiers replaced.
void rewrite_text(const KeptMember& file, Spool& input, Spool& output, Scrubber& scrubber,
                  const IsKept& is_kept);

}  // namespace topotriage
