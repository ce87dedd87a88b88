#pragma once

#include <string>
#include <type_traits>

#include <fmt/format.h>

#include "analyzer/report/escape.h"

namespace topotriage {

// HTML or SVG that is safe to write out as it is.
struct Markup {
  std::string text;

  Markup& operator+=(const Markup& more) {
    text += more.text;
    return *this;
  }
};

template <typename Value>
std::string to_markup(const Value& value) {
  if constexpr (std::is_same_v<Value, Markup>) {
    return value.text;
  } else {
    return escape_markup(fmt::to_string(value));
  }
}

// fmt::format that escapes every argument but Markup, so that a customer's text cannot be forgotten.
template <typename... Values>
Markup markup(fmt::format_string<decltype(to_markup(std::declval<const Values&>()))...> pattern,
              const Values&... values) {
  return {fmt::format(pattern, to_markup(values)...)};
}

}  // namespace topotriage
