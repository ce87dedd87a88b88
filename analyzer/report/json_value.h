#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "parsers/facts/address.h"
#include "parsers/facts/evidence.h"

// For the files that write JSON. It is slow to compile, so no other header includes it.

namespace topotriage {

using Json = nlohmann::ordered_json;

inline void to_json(Json& json, const Address& address) {
  json = to_string(address);
}

template <typename Value>
void to_json(Json& json, const Seen<Value>& seen) {
  json = seen.value;
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

// Indented, with bytes that are not UTF-8 replaced, and all else escaped down to ASCII.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace topotriage
