#include "parsers/formats/text_parser.h"

#include "parsers/facts/text.h"

namespace topotriage {

std::string_view TextContext::excerpt(const Line& line) {
  constexpr size_t longest_excerpt = 400;
  return trim_left(line.text).substr(0, longest_excerpt);
}

Evidence TextContext::evidence(const Line& line) const {
  return {source, line.number, std::string(excerpt(line))};
}

void TextContext::report(ErrorType type, std::string message) const {
  facts.add_error({type, source, std::move(message)});
}

}  // namespace topotriage
