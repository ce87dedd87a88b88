#include "parsers/facts/text.h"

#include <algorithm>

#include <fmt/format.h>

namespace topotriage {

std::optional<double> parse_leading_number(std::string_view text) {
  if (text.empty() || !is_digit(text.front())) {
    return std::nullopt;
  }
  double value = 0;
  const auto result =
      std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
  return result.ec == std::errc() ? std::optional(value) : std::nullopt;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (is_upper(c)) {
      c = static_cast<char>(c - 'A' + 'a');
    }
  }
  return lower;
}

// A field costs 16 bytes, so a long line of separators must not be split to its end: the last
// field then holds the rest.
constexpr size_t most_fields = 65'536;

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (size_t end = text.find(separator); end != std::string_view::npos && fields.size() + 1 < most_fields;
       end = text.find(separator)) {
    fields.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  fields.push_back(text);
  return fields;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trim_left(text); !text.empty(); text = trim_left(text)) {
    const bool is_last = words.size() + 1 == most_fields;
    words.push_back(consume_while(text, [&](char c) { return is_last || !is_space(c); }));
  }
  return words;
}

std::string count_of(size_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) {
    return fmt::format("1 {}", singular);
  }
  return plural.empty() ? fmt::format("{} {}s", count, singular) : fmt::format("{} {}", count, plural);
}

std::string list_in_words(const std::vector<std::string>& items, size_t most) {
  const bool is_cut = items.size() > most;
  const size_t shown = std::min(items.size(), most);
  std::string list;
  for (size_t i = 0; i < shown; ++i) {
    if (i > 0) {
      list += i + 1 == items.size() ? " and " : ", ";
    }
    list += items[i];
  }
  return is_cut ? fmt::format("{} and {} more", list, items.size() - shown) : list;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || contains("_-.,:/@=+", {&c, 1}); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) {
    return std::string(text);
  }
  std::string word = "'";
  for (const char c : text) {
    word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return word + "'";
}

}  // namespace topotriage
