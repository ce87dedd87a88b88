#include "analyzer/compare/json_slices.h"

#include <fmt/format.h>

#include "parsers/facts/input_error.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

Failure invalid_json(std::string_view reason) {
  return {ErrorType::dump_malformed, fmt::format("not valid JSON ({})", reason)};
}

size_t closing_quote(std::string_view text, size_t opening) {
  size_t at = opening + 1;
  while (at < text.size() && text[at] != '"') {
    at += text[at] == '\\' ? 2 : 1;
  }
  return at;
}

// What stands between the commas of the outermost brackets.
std::vector<std::string_view> top_level_pieces(std::string_view text, std::string_view brackets) {
  constexpr int deepest = 32;
  text = trim(text);
  if (!text.starts_with(brackets.front())) {
    throw invalid_json(fmt::format("expected '{}'", brackets.front()));
  }
  std::vector<std::string_view> pieces;
  int depth = 1;
  size_t start = 1;
  size_t at = 1;
  for (; at < text.size() && depth > 0 && depth <= deepest; ++at) {
    const char c = text[at];
    if (c == '"') {
      at = closing_quote(text, at);
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      --depth;
    } else if (c == ',' && depth == 1) {
      pieces.push_back(trim(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  if (depth > deepest) {
    throw Failure(ErrorType::dump_malformed, "the JSON is nested too deeply to be ours");
  }
  if (depth > 0 || at < text.size() || text.back() != brackets.back()) {
    throw invalid_json(depth > 0 ? "it ends early" : "it goes on after its end");
  }
  if (const std::string_view last = trim(text.substr(start, at - 1 - start)); !last.empty()) {
    pieces.push_back(last);
  }
  return pieces;
}

}  // namespace

JsonMembers json_members(std::string_view object) {
  consume(object, "\ufeff");
  JsonMembers members;
  for (const std::string_view piece : top_level_pieces(object, "{}")) {
    const size_t key_end = piece.starts_with('"') ? closing_quote(piece, 0) : piece.size();
    std::string_view value = key_end < piece.size() ? trim(piece.substr(key_end + 1)) : "";
    if (!consume(value, ":")) {
      throw invalid_json("expected a key");
    }
    members[piece.substr(1, key_end - 1)] = value;
  }
  return members;
}

std::vector<std::string_view> json_items(std::string_view array) {
  return top_level_pieces(array, "[]");
}

}  // namespace topotriage
