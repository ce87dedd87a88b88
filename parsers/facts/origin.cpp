#include "parsers/facts/origin.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {

bool is_container_id(std::string_view name) {
  constexpr size_t container_id_size = 12;
  return name.size() == container_id_size && std::ranges::all_of(name, is_hex_digit);
}

bool names_no_host(std::string_view name) {
  return name.empty() || before(name, ".") == "localhost" || name == "(none)" || name == "127.0.0.1" ||
         is_container_id(name);
}

bool comes_after(const Origin& later, const Origin& earlier) {
  const std::optional<double> seconds = earlier.when.uptime && later.when.uptime
                                            ? seconds_between(earlier.when, later.when)
                                            : sure_seconds_between(earlier.when, later.when);
  if (seconds.value_or(0) != 0) {
    return seconds > 0.0;
  }
  return later.evidence.source == earlier.evidence.source && later.evidence.line > earlier.evidence.line;
}

}  // namespace topotriage
