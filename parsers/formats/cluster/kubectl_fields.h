#pragma once

#include <cstddef>
#include <string_view>

#include "parsers/facts/text.h"

namespace topotriage {

// One line of kubectl describe, or of kubectl get as YAML or JSON. All three put one key on a line.
struct KubectlField {
  std::string_view key;  // empty if the line has none
  std::string_view value;
};

constexpr std::string_view without_json_marks(std::string_view text) {
  text = trim(text);
  if (text.ends_with(',')) {
    text.remove_suffix(1);
  }
  return consume(text, "\"") ? before(text, "\"") : text;
}

constexpr KubectlField split_kubectl_field(std::string_view line) {
  std::string_view text = trim_left(line);
  consume(text, "- ");
  const size_t colon = text.ends_with(':') && !contains(text, ": ") ? text.size() - 1 : text.find(": ");
  if (colon == std::string_view::npos) {
    return {.value = text};
  }
  return {without_json_marks(text.substr(0, colon)), without_json_marks(text.substr(colon + 1))};
}

}  // namespace topotriage
