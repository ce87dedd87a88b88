#pragma once

#include <string_view>

namespace topotriage {

inline constexpr std::string_view manifest_name = "topotriage-manifest.txt";

}  // namespace topotriage
