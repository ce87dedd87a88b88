#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "parsers/facts/address.h"
#include "parsers/facts/evidence.h"
#include "parsers/facts/input_error.h"
#include "parsers/facts/text.h"

// For the files that read and write our JSON. It is slow to compile, so no other header includes it.

namespace topotriage {

inline constexpr int report_schema = 1;

using Json = nlohmann::ordered_json;

inline void to_json(Json& json, const Address& address) {
  json = to_string(address);
}

inline void to_json(Json& json, const InputError& error) {
  json = {{"type", to_string(error.type)}, {"source", error.source}, {"message", error.message}};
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

template <typename Range, typename Convert>
Json json_list(const Range& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) {
    list.push_back(convert(item));
  }
  return list;
}

// A snapshot's value with the JSON type that suits its field. A serial or a version stays text.
inline Json field_value_json(std::string_view field, const std::string& value) {
  static constexpr std::string_view counts[] = {
      "link_width", "link_generation", "nvlinks", "numa_node", "gpus", "clique", "iommu_group_size"};
  for (const std::string_view name : counts) {
    if (const std::optional<int64_t> number = parse_integer<int64_t>(value);
        number && field.ends_with(name)) {
      return *number;
    }
  }
  return value == "true" || value == "false" ? Json(value == "true") : Json(value);
}

// Indented, with bytes that are not UTF-8 replaced, and all else escaped down to ASCII.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

// Throws Failure. Ours is shallow, and the library's copying and printing recurse.
template <typename AnyJson>
AnyJson parse_json(std::string_view text) {
  const auto refuse_depth = [](int depth, auto /*event*/, const AnyJson& /*value*/) {
    constexpr int deepest = 32;
    if (depth > deepest) {
      throw Failure(ErrorType::dump_malformed, "the JSON is nested too deeply to be ours");
    }
    return true;
  };
  try {
    return AnyJson::parse(text, refuse_depth);
  } catch (const typename AnyJson::exception& error) {
    throw Failure(ErrorType::dump_malformed, fmt::format("not valid JSON ({})", after(error.what(), "] ")));
  }
}

}  // namespace topotriage
