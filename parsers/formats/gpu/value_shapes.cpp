#include "parsers/formats/gpu/value_shapes.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "parsers/facts/address.h"
#include "parsers/facts/text.h"
#include "parsers/formats/gpu/gpu_values.h"
#include "parsers/formats/remarks.h"

namespace topotriage::shapes {
namespace {

using Kind = ValueReading::Kind;

ValueReading understood_if(bool fits, std::string_view text, Kind otherwise = Kind::unknown) {
  return {fits ? Kind::understood : otherwise, text};
}

ValueReading one_of(std::initializer_list<std::string_view> choices, std::string_view text) {
  const std::string lower = to_lower(without_remarks(text));
  const auto* const choice = std::ranges::find(choices, lower, to_lower);
  return choice == choices.end() ? ValueReading{Kind::unknown, text}
                                 : ValueReading{Kind::understood, *choice};
}

}  // namespace

ValueReading any_text(std::string_view text) {
  return {Kind::understood, text};
}

ValueReading words(std::string_view text) {
  text = without_remarks(text);
  return understood_if(!text.empty(), text, Kind::ignored);
}

ValueReading small_number(std::string_view text) {
  return understood_if(parse_integer<uint8_t>(text).has_value(), text, Kind::ignored);
}

ValueReading bus_id(std::string_view text) {
  text = without_remarks(text);
  return understood_if(parse_address(text).has_value(), text, Kind::ignored);
}

ValueReading gpu_uuid(std::string_view text) {
  text = without_remarks(text);
  // 80 columns end inside its last group, and the rest would pass for another GPU's.
  constexpr size_t last_group_at = 28;
  constexpr size_t whole_size = 40;
  const bool is_cut = text.size() < whole_size && text.rfind('-') == last_group_at - 1;
  return understood_if(is_gpu_uuid(text) && !is_cut, text, Kind::ignored);
}

ValueReading number(std::string_view text) {
  text = without_remarks(text);
  return understood_if(parse_integer<uint64_t>(text).has_value(), text);
}

// "1 bank(s)".
ValueReading banks(std::string_view text) {
  return number(before(text, " bank"));
}

// "16x", and in CSV "16".
ValueReading lanes(std::string_view text) {
  text = without_remarks(text);
  const std::string_view digits = text.ends_with('x') ? text.substr(0, text.size() - 1) : text;
  return understood_if(parse_integer<uint8_t>(digits).has_value(), text);
}

ValueReading bit_mask(std::string_view text) {
  text = without_remarks(text);
  return understood_if(parse_hex<uint64_t>(text).has_value(), text);
}

// Some drivers print 0 and 1 in CSV.
ValueReading yes_or_no(std::string_view text) {
  const ValueReading word = one_of({"Yes", "No"}, text);
  return word.kind == Kind::understood ? word : number(text);
}

// A grep for "Pending" catches the ECC and MIG modes too.
ValueReading pending_or_mode(std::string_view text) {
  const bool is_mode = one_of({"Enabled", "Disabled"}, text).kind == Kind::understood;
  return is_mode ? ValueReading() : yes_or_no(text);
}

ValueReading true_or_false(std::string_view text) {
  return one_of({"True", "False"}, text);
}

// The same keys also name counters of microseconds.
ValueReading activity(std::string_view text) {
  return without_remarks(text).ends_with(" us") ? ValueReading() : one_of({"Active", "Not Active"}, text);
}

ValueReading action(std::string_view text) {
  text = without_remarks(text);
  return understood_if(text == "None" || contains(text, "Reset") || contains(text, "Reboot") ||
                           text.starts_with("Drain") || text.starts_with("Recover"),
                       text);
}

// In nvidia-smi's words, or in check-fabric's.
ValueReading registration(std::string_view text) {
  return one_of({"Completed", "In Progress", "Not Started", "in_progress", "not_started", "not_supported"},
                text);
}

// Any other words are an error's name, but for a "Success" that is cut or runs on.
ValueReading nvml_result(std::string_view text) {
  text = without_remarks(text);
  if (const ValueReading good = one_of({"Success"}, text); good.kind == Kind::understood) {
    return good;
  }
  return understood_if(!std::string_view("Success").starts_with(text) && !text.starts_with("Success"), text);
}

ValueReading summary(std::string_view text) {
  return one_of({"Healthy", "Unhealthy", "Limited Capacity"}, text);
}

ValueReading bandwidth(std::string_view text) {
  return one_of({"Full", "Degraded"}, text);
}

}  // namespace topotriage::shapes
