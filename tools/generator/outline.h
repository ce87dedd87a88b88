#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

// The syntax of a description: indentation, comments, `include` and `repeat`, and how mistakes are told.
namespace topotriage::generator {

struct Line {
  std::string text;
  std::vector<Line> below;
};

// With every `include` and `repeat` expanded.
std::vector<Line> read_outline(std::string_view description, const std::string& folder);

// Throws std::invalid_argument.
void require(bool condition, std::string_view complaint);

int number_in(std::string_view text, int least, int most);

template <typename Value>
Value one_of(std::string_view word, const std::map<std::string_view, Value>& choices) {
  std::string names;
  for (const auto& [name, value] : choices) {
    if (name == word) {
      return value;
    }
    names += fmt::format(" {}", name);
  }
  throw std::invalid_argument("expected one of" + names);
}

// Runs `action`, and adds the line to its complaint. Outer lines let that through unchanged.
template <typename Action>
void quoting(const Line& line, Action action) {
  try {
    action();
  } catch (const std::invalid_argument& complaint) {
    throw std::runtime_error(fmt::format("\"{}\": {}", line.text, complaint.what()));
  }
}

}  // namespace topotriage::generator
