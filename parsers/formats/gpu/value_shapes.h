#pragma once

#include <string_view>

// What the values of nvidia-smi's fields look like.
namespace topotriage {

struct ValueReading {
  enum class Kind {
    understood,
    ignored,  // it belongs to another field with the same key, or no check depends on it
    unknown,  // a check needs it, and must not take it for a good one
  };

  Kind kind = Kind::ignored;
  std::string_view text;  // without remarks, and as nvidia-smi spells it
};

using ValueShape = ValueReading (*)(std::string_view text);

namespace shapes {

// Never `unknown`.
ValueReading any_text(std::string_view text);
ValueReading words(std::string_view text);
ValueReading small_number(std::string_view text);
ValueReading bus_id(std::string_view text);
ValueReading gpu_uuid(std::string_view text);

// Readings that checks judge.
ValueReading number(std::string_view text);
ValueReading banks(std::string_view text);
ValueReading lanes(std::string_view text);
ValueReading bit_mask(std::string_view text);
ValueReading yes_or_no(std::string_view text);
ValueReading pending_or_mode(std::string_view text);
ValueReading true_or_false(std::string_view text);
ValueReading activity(std::string_view text);
ValueReading action(std::string_view text);
ValueReading registration(std::string_view text);
ValueReading nvml_result(std::string_view text);
ValueReading summary(std::string_view text);
ValueReading bandwidth(std::string_view text);

}  // namespace shapes
}  // namespace topotriage
