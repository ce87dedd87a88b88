#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Small string helpers that C++20 lacks. All are ASCII-only and ignore the locale.
namespace topotriage {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}
constexpr bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}
constexpr bool is_letter(char c) {
  return is_lower(c) || is_upper(c);
}
constexpr bool is_hex_digit(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
}
constexpr bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr std::string_view trim_left(std::string_view text) {
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  return text;
}

constexpr std::string_view trim_right(std::string_view text) {
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

constexpr std::string_view trim(std::string_view text) {
  return trim_left(trim_right(text));
}

// Drops `prefix` from `text` if it is there, and says whether it was.
// Log parsing calls it most of all, and only when inlined does it compare a literal without calling memcmp.
[[gnu::always_inline]] constexpr bool consume(std::string_view& text, std::string_view prefix) {
  if (text.size() < prefix.size() ||
      std::char_traits<char>::compare(text.data(), prefix.data(), prefix.size()) != 0) {
    return false;
  }
  text.remove_prefix(prefix.size());
  return true;
}

// Drops the leading characters that `accepts` takes, and returns them.
template <typename Predicate>
constexpr std::string_view consume_while(std::string_view& text, Predicate accepts) {
  size_t size = 0;
  while (size < text.size() && accepts(text[size])) {
    ++size;
  }
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

// What precedes the first `marker`; all of `text` when there is none.
constexpr std::string_view before(std::string_view text, std::string_view marker) {
  return text.substr(0, text.find(marker));
}

// What follows the first `marker`; empty when there is none.
constexpr std::string_view after(std::string_view text, std::string_view marker) {
  const size_t position = text.find(marker);
  return position == std::string_view::npos ? std::string_view() : text.substr(position + marker.size());
}

// The last component of a path.
constexpr std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Whether `tail` is the whole of `path` or its last components.
constexpr bool path_ends_with(std::string_view path, std::string_view tail) {
  return path.ends_with(tail) && (path.size() == tail.size() || path[path.size() - tail.size() - 1] == '/');
}

// Reads all of `text` as a number; nothing if any of it is something else or it does not fit.
template <typename Integer = int>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, base);
  if (result.ec != std::errc() || result.ptr != end) {
    return std::nullopt;
  }
  return value;
}

// The same in base 16, with or without "0x".
template <typename Integer = unsigned>
std::optional<Integer> parse_hex(std::string_view text) {
  consume(text, "0x");
  return parse_integer<Integer>(text, 16);
}

// The number that `text` starts with, as in "16.0 GT/s".
std::optional<double> parse_leading_number(std::string_view text);

std::string to_lower(std::string_view text);

// Keeps empty fields.
std::vector<std::string_view> split(std::string_view text, char separator);

// Splits at runs of white space.
std::vector<std::string_view> split_words(std::string_view text);

// "1 GPU", "8 GPUs"; give `plural` when adding an s is wrong.
std::string count_of(size_t count, std::string_view singular, std::string_view plural = {});

// "a", "a and b", "a, b and c"; past `most` items, "a, b and 5 more".
std::string list_in_words(const std::vector<std::string>& items, size_t most = 8);

// One word for a POSIX shell, quoted if it needs it. Use it for customers' text in a suggested command.
std::string shell_word(std::string_view text);

}  // namespace topotriage
