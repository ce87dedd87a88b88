#pragma once

#include <string>
#include <utility>
#include <vector>

namespace topotriage {

// What `explain xid N` and `explain sxid N` print: a title, then labelled lines.
struct CodeExplanation {
  std::string title;
  std::vector<std::pair<std::string, std::string>> fields;
  bool is_known = false;
};

CodeExplanation explain_xid(int code);
CodeExplanation explain_sxid(int code);

}  // namespace topotriage
