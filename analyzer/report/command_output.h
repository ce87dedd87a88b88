#pragma once

#include <string>

namespace topotriage {

// What a command that stands in for another tool prints, and how it exits.
struct CommandOutput {
  std::string out;
  std::string err;
  int exit_code = 0;
};

}  // namespace topotriage
