#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// "{peer}" and "{peer|a peer}" in a rule's words. Any other use of braces is plain text.
namespace topotriage {

struct Placeholder {
  std::string_view whole;
  std::string_view name;
  std::optional<std::string_view> otherwise;  // for a line that lacks the capture
};

std::vector<Placeholder> placeholders_in(std::string_view text);

std::string fill_placeholders(std::string_view text,
                              const std::function<std::string(const Placeholder&)>& value_of);

}  // namespace topotriage
