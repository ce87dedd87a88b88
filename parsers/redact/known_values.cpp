#include "parsers/redact/known_values.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/redact/vocabulary.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr size_t shortest_known_value = 3;

bool looks_like_hardware(std::string_view value) {
  static const Pattern hardware(
      R"(^(?:[[:xdigit:]]{1,4}|[A-Z]{1,3}(?:\d|[1-9]\d\d?)|[DH]GX.?[A-Z]+\d00|mlx5_\w+|)"
      R"(nvidia-(?:smi|imex|fabricmanager)|nv-fabricmanager)$)");
  return hardware.matches(value);
}

bool is_hex_identifier(Identifier kind) {
  return kind == Identifier::mac || kind == Identifier::guid || kind == Identifier::uuid;
}

// Whether `outside`, the character next to the value's `edge`, makes it part of something else.
bool runs_on(Identifier kind, std::string_view value, char edge, char outside) {
  constexpr size_t shortest_inside_a_word = 5;
  if (is_hex_identifier(kind)) {
    return is_hex_digit(outside);
  }
  const bool may_be_inside = value.size() >= shortest_inside_a_word && std::ranges::any_of(value, is_digit) &&
                             (kind == Identifier::serial || !std::ranges::all_of(value, is_hex_digit));
  return may_be_inside ? is_digit(edge) && is_digit(outside) : is_word_character(outside);
}

}  // namespace

bool is_distinctive(Identifier kind, std::string_view value) {
  constexpr size_t longest_value = 255;
  constexpr size_t shortest_serial = 6;
  constexpr size_t shortest_hex = 12;
  if (value.size() < shortest_known_value || value.size() > longest_value ||
      !is_word_character(value.front())) {
    return false;
  }
  if (kind == Identifier::serial) {
    return value.size() >= shortest_serial && std::ranges::any_of(value, is_digit);
  }
  if (is_hex_identifier(kind)) {
    return value.size() >= shortest_hex;
  }
  return kind == Identifier::ip_address ||
         (std::ranges::any_of(value, is_letter) && !is_common_word(value) && !looks_like_hardware(value));
}

void KnownValues::add(Identifier kind, std::string_view value) {
  std::string lower = to_lower(value);
  sizes_by_start_[lower.substr(0, shortest_known_value)].insert(lower.size());
  values_.try_emplace(std::move(lower), Value{kind, std::string(value)});
}

bool KnownValues::contains(std::string_view value) const {
  return values_.contains(to_lower(value));
}

bool KnownValues::stands_at(const Value& value, std::string_view text, size_t start) {
  constexpr size_t shortest_in_any_case = 6;
  const std::string_view found = text.substr(start, value.spelling.size());
  const std::string_view left = text.substr(0, start);
  const std::string_view right = text.substr(start + found.size());
  if ((!left.empty() && runs_on(value.kind, found, found.front(), left.back())) ||
      (!right.empty() && runs_on(value.kind, found, found.back(), right.front()))) {
    return false;
  }
  if (value.kind == Identifier::ip_address) {  // and not a part of a longer version
    return !(left.size() > 1 && left.back() == '.' && is_digit(left[left.size() - 2])) &&
           !(right.size() > 1 && right.front() == '.' && is_digit(right[1]));
  }
  // A user called max is not the "Max" of a listing, nor a host gpu1 the matrix's "GPU1".
  const bool is_in_any_case = found.size() >= shortest_in_any_case || std::ranges::any_of(found, is_digit);
  return found == value.spelling || std::ranges::none_of(found, is_upper) ||
         (is_in_any_case && !looks_like_hardware(found));
}

void KnownValues::find(std::string_view text, std::vector<FoundIdentifier>& found) const {
  const std::string lower = values_.empty() ? "" : to_lower(text);
  for (size_t start = 0; start + shortest_known_value <= lower.size(); ++start) {
    const auto sizes = is_word_character(lower[start])
                           ? sizes_by_start_.find(lower.substr(start, shortest_known_value))
                           : sizes_by_start_.end();
    if (sizes == sizes_by_start_.end()) {
      continue;
    }
    for (const size_t size : sizes->second) {
      const auto known = start + size <= lower.size()
                             ? values_.find(std::string_view(lower).substr(start, size))
                             : values_.end();
      if (known != values_.end() && stands_at(known->second, text, start)) {
        found.push_back({text.substr(start, size), known->second.kind});
        break;
      }
    }
  }
}

}  // namespace topotriage
