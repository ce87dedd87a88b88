#pragma once

#include <vector>

#include "parsers/formats/path_parser.h"
#include "parsers/formats/text_parser.h"

namespace topotriage {

const std::vector<PathFormat>& path_formats();
const std::vector<TextFormat>& text_formats();

}  // namespace topotriage
