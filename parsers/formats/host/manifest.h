#pragma once

#include <memory>
#include <string_view>

#include "parsers/formats/text_parser.h"

namespace topotriage {

inline constexpr std::string_view manifest_name = "topotriage-manifest.txt";

// The collector's record of what it tried, in tab-separated lines:
//   topotriage-bundle  1
//   host               node17
//   item               commands/nvidia-smi-topo.txt  ok  0  31  nvidia-smi topo -m
//   end
std::unique_ptr<TextParser> make_manifest_parser(TextContext& context);

}  // namespace topotriage
