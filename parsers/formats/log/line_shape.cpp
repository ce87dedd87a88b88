#include "parsers/formats/log/line_shape.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {

std::string shape_of_line(std::string_view text) {
  constexpr int most_words = 8;
  std::string shape;
  for (int words = 0; words < most_words && !text.empty(); text = trim_left(text)) {
    const std::string_view word = consume_while(text, [](char c) { return !is_space(c); });
    if (std::ranges::none_of(word, is_digit)) {
      shape.append(words++ == 0 ? "" : " ").append(word);
    }
  }
  return shape;
}

}  // namespace topotriage
