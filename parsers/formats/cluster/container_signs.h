#pragma once

#include <algorithm>
#include <string_view>

#include "parsers/facts/text.h"

// What shows that a command ran in a container.
namespace topotriage {

// Docker names a container's host so.
inline bool is_container_id(std::string_view host) {
  constexpr size_t id_size = 12;
  return host.size() == id_size && std::ranges::all_of(host, is_hex_digit);
}

inline bool runs_in_container(std::string_view command) {
  consume(command, "$ ");
  consume(command, "sudo ");
  const std::string_view program = before(command, " ");
  return (program.ends_with("docker") || program == "podman" || program == "kubectl") &&
         (contains(command, " run ") || contains(command, " exec "));
}

}  // namespace topotriage
