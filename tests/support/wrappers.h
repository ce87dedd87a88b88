#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace topotriage {

// One thing that happens to output on its way to us.
struct Wrapper {
  std::string name;
  std::function<std::string(std::string_view text)> wrap;
  bool keeps_all = true;  // else something is lost for good, and the finding may be too
};

const std::vector<Wrapper>& all_wrappers();

// The test stops if there is none of this name.
std::string wrapped(std::string_view wrapper, std::string_view text);

}  // namespace topotriage
