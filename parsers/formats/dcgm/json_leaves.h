#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace topotriage {

// A string or a number in a JSON document, with the way to it.
struct JsonLeaf {
  std::vector<std::string> path;  // keys, and positions in lists
  std::string value;
  size_t end = 0;  // in the text
};

struct JsonLeaves {
  std::vector<JsonLeaf> leaves;  // as far as the document is sound
  bool is_whole = false;
  size_t end = 0;  // of the document, or of its sound part
};

// Reads the first document of the text.
JsonLeaves read_json_leaves(const std::string& text);

}  // namespace topotriage
