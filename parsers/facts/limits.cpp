#include "parsers/facts/limits.h"

#include <fmt/format.h>

namespace topotriage {

InputError Limit::exceeded_in(std::string_view source) const {
  return {
      ErrorType::limit_exceeded, std::string(source),
      fmt::format("more than {} {}; the rest was not read. Raise the limit with --{}", value, unit, flag)};
}

}  // namespace topotriage
