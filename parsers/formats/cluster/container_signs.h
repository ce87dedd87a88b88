#pragma once

#include <string_view>

#include "parsers/facts/origin.h"
#include "parsers/facts/text.h"

// What shows that a command ran in a container.
namespace topotriage {

inline bool runs_in_container(std::string_view command) {
  consume(command, "$ ");
  consume(command, "sudo ");
  const std::string_view program = before(command, " ");
  return (program.ends_with("docker") || program == "podman" || program == "kubectl") &&
         (contains(command, " run ") || contains(command, " exec "));
}

}  // namespace topotriage
